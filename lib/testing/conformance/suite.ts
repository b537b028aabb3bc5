import { rmSync } from 'node:fs';
import type { RelatchProps } from '../../constructs/props.js';
import { VirtualClock } from '../../local/clock.js';
import { dag } from '../../model/dag/dag.js';
import type { Task } from '../../model/dag/task.js';
import { errorInfo } from '../../model/errors.js';
import { apartFromItsApp, openStack, synthesize } from '../stack.js';
import { casesFor, plainRun } from './cases.js';
import { DAGS, type Rig, Trial } from './trial.js';
import type { Ability, FakeVendor } from './vendor.js';

export interface ConformanceOptions extends Pick<RelatchProps, 'connectors'> {
  /** A task of the connector. The suite chooses what every task accepts, such as `retries`. */
  task: Task;
  /**
   * Starts a vendor with no jobs. `now` is the virtual clock, and `plan` makes a stand-in's jobs run until they are
   * told, so `AirbyteStandIn.start` will do as it is.
   */
  startVendor(options: { now(): number; plan(): { seconds: number } }): FakeVendor | Promise<FakeVendor>;
  /**
   * What the vendor never does. Without `cancel`, a stop or a timeout must leave the job running and say so,
   * or wait for it if the vendor also lacks `long jobs`.
   * @default it lacks nothing
   */
  lacks?: readonly Ability[];
}

export interface ConformanceSuite {
  /** Each `run` rejects if the connector breaks the promise in `name`. Any may be run alone. */
  readonly cases: readonly { readonly name: string; readonly run: () => Promise<void> }[];
  /** Stops the engine and the vendor that the cases share. */
  readonly close: () => Promise<void>;
}

const START = Date.UTC(2026, 0, 1);

/** Walks a connector through the job rule on the embedded engine, and judges it by its vendor's ledger. */
export function conformance({ task, connectors, startVendor, lacks = [] }: ConformanceOptions): ConformanceSuite {
  const dags = Object.entries(DAGS).map(([id, settings]) =>
    dag(id, { tasks: { work: { ...task, after: [], settings } } }),
  );
  let assemblyDir: string | undefined;
  let rig: Rig | undefined;
  let last: Promise<unknown> = Promise.resolve();

  /** Cases share one clock, so they take turns even under a runner that starts them together. */
  function inTurn(work: () => Promise<void>): Promise<void> {
    const done = last.then(work);
    last = done.catch(() => {});
    return done;
  }

  async function openRig(): Promise<Rig> {
    assemblyDir ??= synthesize({ dags: dags.map(apartFromItsApp), connectors });
    const clock = new VirtualClock(START);
    const vendor = await startVendor({ now: () => clock.now(), plan: () => ({ seconds: Infinity }) });
    try {
      return {
        clock,
        vendor,
        ...(await openStack({ assemblyDir, clock, secrets: () => JSON.stringify(vendor.credentials) })),
      };
    } catch (error) {
      await vendor.close();
      throw error;
    }
  }

  async function closeRig(): Promise<void> {
    const closing = rig;
    rig = undefined;
    await closing?.close();
    await closing?.vendor.close();
  }

  async function hold(shared: Rig, steps: (trial: Trial) => Promise<void>, context = ''): Promise<void> {
    const trial = new Trial(shared);
    try {
      await steps(trial);
      await trial.conclude();
    } catch (error) {
      const evidence = await trial.evidence();
      // Whatever this case left behind must not fail the next.
      await closeRig();
      throw new Error(`${context}${errorInfo(error).message}\n${evidence}`, { cause: error });
    }
  }

  return {
    cases: casesFor(lacks).map(({ name, steps }) => ({
      name,
      run: () =>
        inTurn(async () => {
          rig ??= await openRig();
          // This shows which request is the submit, and leaves an older job that the case must not take for its own.
          if (!rig.submit && steps !== plainRun) await hold(rig, plainRun, 'In a plain run before this case: ');
          await hold(rig, steps);
        }),
    })),
    close: () =>
      inTurn(async () => {
        await closeRig();
        if (assemblyDir) rmSync(assemblyDir, { recursive: true, force: true });
        assemblyDir = undefined;
      }),
  };
}
