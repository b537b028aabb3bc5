import { isOver } from '../judge/history.js';
import { ACTIONS, deployInEitherOrder, LONGEST_DEPLOYMENT, someTask } from './actions.js';
import { randomList } from './list-apps.js';

const hasFailed = ({ state }) => state === 'failed' || state === 'cancelled';

/** Mostly an item or a task that `fits`, once there is one. Otherwise any, whether or not it exists. */
async function target(turn, fits) {
  const { rig, pick, chance, dag, date } = turn;
  const kind = pick(['items', 'items', 'items', 'tasks', 'tasks']);
  const fitting = () => rig.table()[kind].filter(fits);
  const found = chance(0.8) && (await rig.within(300, () => fitting().length > 0).then(() => pick(fitting())));
  if (found) return [dag, found.runId, found.task];
  return [dag, date, someTask(turn) + (kind === 'items' ? `[${pick([0, 1, 2, 3])}]` : '')];
}

/** Mostly waits until the run can be started again, and often cancels it for that, or lets its execution die. */
async function stoppedOrOver({ rig, pick, dag, date }) {
  const open = () => rig.table().runs.find(({ runId, state }) => runId === date && !isOver(state));
  const way = pick(['wait', 'wait', 'cancel', 'cancel', 'crash', 'at once']);
  if (way === 'cancel') rig.cancel(dag, date);
  if (way === 'crash') rig.crash(open()?.execution?.arn);
  if (way === 'wait' || way === 'cancel') await rig.within(400, () => !open());
}

const { start, otherStart, tick, backfill, cancel, stop, redrive, crash, forget, awsOutage, vendorOutage } = ACTIONS;

/** As `ACTIONS`, for the apps of `list-apps.ts`. */
export const LIST_ACTIONS = {
  start: { ...start, first: 10, later: 5 },
  otherStart: { ...otherStart, later: 1 },
  tick: { ...tick, first: 1 },
  backfill: { ...backfill, first: 1, later: 1 },
  ...{ cancel, stop, redrive, crash, forget, awsOutage, vendorOutage },
  rerun: {
    later: 5,
    async act(turn) {
      await stoppedOrOver(turn);
      const request = turn.pick([{ rerun: true, params: { list: randomList(turn) } }, { rerunFrom: someTask(turn) }]);
      return turn.rig.start(turn.dag, turn.date, request);
    },
  },
  retry: { later: 5, act: async (turn) => turn.rig.retry(...(await target(turn, hasFailed))) },
  cancelTask: {
    later: 4,
    act: async (turn) => turn.rig.cancelTask(...(await target(turn, ({ state }) => state === 'running'))),
  },
  mark: {
    later: 4,
    act: async (turn) =>
      turn.rig.mark(...(await target(turn, hasFailed)), turn.pick(['succeeded', 'succeeded', 'failed'])),
  },
  /** A run takes most changes only when a person starts it, so they often do. */
  deploy: {
    later: 7,
    async act(turn) {
      const { rig, pick, chance, dag, date } = turn;
      if (rig.deployed.size > 2) return;
      if (rig.deployed.size > 1) await rig.clock.advance(LONGEST_DEPLOYMENT + 1);
      await deployInEitherOrder(turn, turn.next(rig.deployed.size));
      if (chance(0.3)) return;
      await stoppedOrOver(turn);
      await rig.start(dag, date, pick([{}, { rerun: true }]));
    },
  },
};
