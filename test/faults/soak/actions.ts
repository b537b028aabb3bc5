import { SECOND } from '../../../lib/model/time/time.js';
import { instant } from '../judge/calendar.js';
import { isOver } from '../judge/history.js';
import { DAYS, TICK } from '../scenarios.js';
import { awsOutage, vendorOutage } from './weather.js';

const someExecution = ({ rig, pick }, machine, status) => pick(rig.executions(machine, status))?.executionArn;
export const someTask = ({ rig, pick, dag }) =>
  pick([...rig.deployed].flatMap(({ dags }) => Object.keys(dags.find(({ id }) => id === dag)?.tasks ?? {})));

/** Mostly waits for the run to end, as what is asked of it then takes effect and is not merely refused. */
export async function mostlyOnceOver({ rig, chance, dag, date }) {
  const isOpen = (run) => run.dag === dag && run.runId === date && !isOver(run.state);
  if (chance(0.6)) await rig.within(200, () => !rig.table().runs.some(isOpen));
}

const untilTick = ({ rig }) => rig.clock.advance(Date.parse(TICK) - rig.clock.now());

/** Fails each execution that one task is given, until it is given no more. */
async function crashAgainAndAgain({ rig, pick }) {
  const launched = () => rig.table().tasks.filter(({ launch }) => launch);
  const withoutJob = () => launched().filter(({ intent, attempt }) => !intent && !attempt);
  await rig.within(pick([0, 60]), () => withoutJob().length > 0);
  const victim = pick(withoutJob()) ?? pick(launched());
  const isVictim = ({ dag, runId, task }) => dag === victim.dag && runId === victim.runId && task === victim.task;
  const record = () => rig.table().tasks.find(isVictim);
  for (let crashes = 0; victim && crashes < 7 && record()?.launch; crashes++) {
    await rig.within(600, () => !record()?.launch || rig.isRunning(record().execution));
    rig.crash(record()?.execution);
  }
}

export const LONGEST_DEPLOYMENT = 45 * SECOND;

/** CloudFormation updates the functions and the machines one after the other, in either order. */
export async function deployInEitherOrder({ rig, pick }, next) {
  const only = pick([undefined, 'functions', 'machines']);
  await rig.deploy(next, only);
  if (only) rig.later(pick([SECOND, 10 * SECOND, LONGEST_DEPLOYMENT]), () => rig.deploy(next));
}

/**
 * What people and the weather do. `first` and `later` say how often each is picked to open a schedule, and after that.
 * `act` is given the `rig`, the choices (`pick`, `chance`), a `dag`, one of its dates, and the `next` version of the app.
 * What a person asks for goes through `rig/people.ts`, which is how the judge hears of it.
 */
export const ACTIONS = {
  start: { first: 6, later: 3, act: ({ rig, dag, date }) => rig.start(dag, date) },
  otherStart: { later: 3, act: ({ rig, dag, pick }) => rig.start(dag, pick(DAYS.slice(1, 3))) },
  otherDag: { act: ({ rig, date }) => rig.start('two', date) },
  keyed: {
    first: 1,
    later: 2,
    async act(turn) {
      const { rig, pick } = turn;
      const { dag = turn.dag, runId } = pick(rig.table().runs.filter(({ key }) => key === 'k')) ?? {};
      if (runId) await mostlyOnceOver({ ...turn, dag, date: runId });
      return rig.start(dag, pick([undefined, ...DAYS.slice(0, 2)]), { key: pick(['k', 'k', 'l']) });
    },
  },
  /** One or two in the same second. */
  undated: {
    first: 1,
    later: 1,
    act: ({ rig, dag, pick }) => Promise.all(Array.from({ length: pick([1, 2]) }, () => rig.start(dag))),
  },
  tick: {
    first: 2,
    async act(turn) {
      const { rig, dag, chance } = turn;
      // A run in the way makes the tick's wait in the queue, where a pause must hold it.
      if (chance(0.3)) {
        await rig.clock.advance(Date.parse(TICK) - rig.clock.now() - 5 * SECOND);
        await (chance(0.5) ? rig.pause(dag) : rig.start(dag, DAYS[0]));
      }
      await untilTick(turn);
    },
  },
  pause: { later: 1, act: ({ rig, dag }) => rig.pause(dag) },
  resume: {
    later: 1,
    act: ({ rig, dag, pick }) =>
      rig.resume(dag, pick([{}, { dryRun: true }, { from: instant(rig.clock.now() - (rig.clock.now() % SECOND)) }])),
  },
  backfill: {
    first: 2,
    later: 3,
    async act(turn) {
      const { rig, dag, pick, chance } = turn;
      await mostlyOnceOver(turn);
      return rig.backfill(dag, DAYS.slice(0, pick([1, 2, 2, 3])), {
        reprocess: pick(['none', 'failed', 'completed']),
        maxActiveRuns: pick([1, 2]),
        ...(chance(0.15) && { skip: [someTask(turn)] }),
        ...(chance(0.2) && pick([{ backwards: true }, { paused: true }, { dryRun: true }])),
      });
    },
  },
  rerun: {
    later: 4,
    async act(turn) {
      await mostlyOnceOver(turn);
      return turn.rig.start(turn.dag, turn.date, turn.chance(0.4) ? { rerun: true } : { rerunFrom: someTask(turn) });
    },
  },
  mark: {
    later: 1,
    act: (turn) => turn.rig.mark(turn.dag, turn.date, someTask(turn), turn.pick(['succeeded', 'failed'])),
  },
  /** Mostly of a task that has failed, once one has. */
  retry: {
    later: 3,
    async act(turn) {
      const { rig, pick, chance } = turn;
      const failed = () => rig.table().tasks.filter(({ state }) => state === 'failed' || state === 'cancelled');
      if (chance(0.8)) await rig.within(120, () => failed().length > 0);
      const { dag, runId, task } = pick(failed()) ?? {
        dag: turn.dag,
        runId: turn.date,
        task: someTask(turn),
      };
      return rig.retry(dag, runId, task);
    },
  },
  cancelTask: { later: 3, act: (turn) => turn.rig.cancelTask(turn.dag, turn.date, someTask(turn)) },
  cancel: { later: 2, act: ({ rig, dag, date }) => rig.cancel(dag, date) },
  stop: {
    later: 2,
    act(turn) {
      const arn = someExecution(turn, turn.pick([`dag-${turn.dag}`, `dag-${turn.dag}`, 'backfill', 'job']), 'RUNNING');
      return arn && turn.rig.stop(arn);
    },
  },
  redrive: {
    later: 2,
    async act(turn) {
      const ended = () => someExecution(turn, 'dag-', 'FAILED') ?? someExecution(turn, 'dag-', 'ABORTED');
      const hasEnded = () => ['FAILED', 'ABORTED'].some((status) => turn.rig.executions('dag-', status).length > 0);
      await turn.rig.within(turn.pick([0, 200]), hasEnded);
      const arn = ended();
      return arn && turn.rig.redrive(arn);
    },
  },
  redriveTask: {
    later: 1,
    act(turn) {
      const arn = someExecution(turn, 'job', 'FAILED') ?? someExecution(turn, 'job', 'ABORTED');
      return arn && turn.rig.redriveTask(arn);
    },
  },
  crash: {
    later: 4,
    act: (turn) => (turn.chance(0.15) ? crashAgainAndAgain(turn) : turn.rig.crash(someExecution(turn, '', 'RUNNING'))),
  },
  changeBackfill: {
    later: 2,
    act({ rig, dag, pick }) {
      const active = pick(rig.table().backfills.filter(({ endedAt }) => !endedAt));
      return rig.changeBackfill(active?.dag ?? dag, pick(['pause', 'resume', 'cancel']));
    },
  },
  deploy: { later: 4, act: (turn) => turn.rig.deployed.has(turn.next()) || deployInEitherOrder(turn, turn.next()) },
  /** A vendor forgets a job long after its submit, so only one whose id is stored. */
  forget: {
    later: 1,
    act({ rig, pick }) {
      const stored = rig.table().tasks.map(({ attempt }) => attempt?.key);
      const job = pick(rig.ledger.jobs.filter((each) => rig.ledger.mayForget(each) && stored.includes(each.sent.key)));
      if (job) rig.ledger.forget(job);
    },
  },
  expireTokens: {
    later: 1,
    act({ rig }) {
      for (const { standIn } of rig.ledger.accounts) standIn?.expireTokens?.();
    },
  },
  awsOutage: { later: 1, act: awsOutage },
  vendorOutage: { later: 2, act: vendorOutage },
};
