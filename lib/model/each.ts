const AT_ONCE = 8;

/** Works through the items a few at a time. One that fails holds up no other; the failures are thrown at the end. */
export async function forEach<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const queue = items.values();
  const failures: unknown[] = [];
  const worker = async () => {
    for (const item of queue) await work(item).catch((error: unknown) => failures.push(error));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  if (failures.length > 1) throw new AggregateError(failures, `${failures.length} failures, the first: ${failures[0]}`);
  if (failures.length > 0) throw failures[0];
}
