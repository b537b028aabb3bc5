import { AsyncLocalStorage } from 'node:async_hooks';

// The user's code runs in the engine's process, where an error that nothing catches would end every run. On Lambda it
// ends only its own invocation.

const invocations = new AsyncLocalStorage<(error: unknown) => void>();

/** `onStray` gets any uncaught error or unhandled rejection that comes of `work`, once `containStrayErrors` was called. */
export function blaming<T>(onStray: (error: unknown) => void, work: () => T): T {
  return invocations.run(onStray, work);
}

function onUncaught(error: unknown): void {
  const onStray = invocations.getStore();
  if (onStray) {
    onStray(error);
    return;
  }
  process.off('uncaughtException', onUncaught).nextTick(() => {
    throw error;
  });
}

/** For a process that is Relatch's own. Under a test runner, such errors are the runner's to report. */
export function containStrayErrors(): void {
  process.off('uncaughtException', onUncaught).on('uncaughtException', onUncaught);
}
