import { MINUTE, SECOND } from '../../../lib/model/time/time.js';
import { seeded } from '../../support/random.js';
import { dagIn, partsOf } from '../judge/dags.js';
import { historyOf, isGood } from '../judge/history.js';
import { judgeHistory } from '../judge/judge.js';
import { describeCall } from '../rig/faults.js';
import { openRig, START } from '../rig/rig.js';
import { FATES } from '../rig/webhooks.js';
import { DAYS, TICK } from '../scenarios.js';
import { VENDORS } from '../vendors/index.js';
import { ACTIONS } from './actions.js';
import { EVENT_ACTIONS } from './event-apps.js';
import { LIST_ACTIONS } from './list-actions.js';
import { playMoves } from './moving-story.js';
import { SHORT_TIMEOUT } from './random-dags.js';
import { mapsLists, movesSchedules, takesEvents } from './stacks.js';
import { disturb } from './weather.js';

const weighted = (actions, when) =>
  Object.entries(actions).flatMap(([name, action]) => Array(action[when] ?? 0).fill(name));

function planFor(seed, dags) {
  return (owner, number) => {
    const { pick, chance } = seeded(seed, owner, number);
    const [dag, , task] = owner.split(' ');
    const hangs =
      dags.find(({ id }) => id === dag).tasks[partsOf(task).task]?.timeoutSeconds === SHORT_TIMEOUT && chance(0.4);
    const seconds = hangs ? 3 * SHORT_TIMEOUT : pick([0, 0, 2, 25, 55]);
    return {
      seconds,
      outcome: chance(0.2) ? 'failed' : 'succeeded',
      pendingSeconds: pick([0, 5]),
      badData: chance(0.5),
    };
  };
}

function namesFor({ dags, pools }, actions, people) {
  const [first, later] = [weighted(actions, 'first'), weighted(actions, 'later')];
  const names = [people.pick(first), ...Array.from({ length: people.between(1, 4) }, () => people.pick(later))];
  // These need a run that has got somewhere, and are rare in so short a story.
  if (actions === LIST_ACTIONS)
    names.splice(people.between(1, names.length), 0, people.pick(['deploy', 'deploy', 'rerun', 'retry']));
  if (actions === EVENT_ACTIONS) names.push('events');
  // A second run is what makes a pool's tasks wait.
  if (pools && people.chance(0.5)) names.splice(1, 0, 'otherStart');
  if (dags[0].tasks.other && names[0] !== 'tick' && people.chance(0.7))
    names.splice(people.pick([0, 0, 1]), 0, 'otherDag');
  return names;
}

/**
 * Plays the schedule that a seed stands for, and gives the broken promises and the evidence. With `traced`, it also
 * gives a line for each thing that happened.
 */
export async function playSchedule(stacks, seed, { traced = false, sockets = false } = {}) {
  const [people, weather, network] = ['people', 'weather', 'network'].map((stream) => seeded(seed, stream));
  const stack = stacks.of(seed, 0);
  const { dags } = stack;
  const actions = (mapsLists(seed) && LIST_ACTIONS) || (takesEvents(seed) && EVENT_ACTIONS) || ACTIONS;
  const names = movesSchedules(seed) ? undefined : namesFor(stack, actions, people);
  const ticks = !names || names[0] === 'tick';
  const rig = await openRig(stack, {
    seed,
    ticks,
    sockets,
    latency: () => (network.chance(0.05) ? network.between(100, 1500) : network.between(5, 60)),
    plan: planFor(seed, dags),
    webhookFate: () => weather.pick(['on time', ...Object.keys(FATES)]),
    vendors: Object.fromEntries(VENDORS.map(({ name, behaviour }) => [name, behaviour?.(seeded(seed, name))])),
    engine: weather.chance(0.3) && { lag: { seconds: weather.pick([1, 5, 30]), random: seeded(seed, 'lag').next } },
  });
  const trace = [];
  const log = (text) => trace.push(`${((rig.clock.now() - START) / SECOND).toFixed(3)} ${text}`);
  disturb(rig, weather, (call, fault, error) => {
    if (traced) log(describeCall(call) + (error || fault ? ` <- ${error?.name ?? fault}` : ''));
  });

  async function perform(name, act, given) {
    log(`=== ${name} ${Object.values(given).join(' ')}`);
    await act({ ...people, ...given, rig, next: (version = 1) => stacks.of(seed, version) });
    // Counting calls puts the next action between any two of them.
    const calls = rig.calls + people.between(0, mapsLists(seed) ? 100 : 35);
    await rig.within(people.pick([5, 60, 200]), () => rig.calls >= calls);
  }

  async function playActions() {
    for (const name of names) {
      const dag = people.pick([dags[0], ...dags]).id;
      const usual = people.chance(0.7) ? (ticks ? TICK : DAYS[0]) : DAYS[1];
      const others = rig.table().runs.filter((run) => run.dag === dag && ![TICK, ...DAYS].includes(run.runId));
      const date = (people.chance(0.6) && people.pick(others)?.runId) || usual;
      await perform(name, actions[name].act, { dag, date });
    }
    await resumeDags(rig);
    if (ticks) await untilTickIsDue(rig, dags);
  }

  try {
    await (names ? playActions() : playMoves(rig, people, (version) => stacks.of(seed, version), perform));
    await resumedAndQuiet(rig);
    const evidence = rig.evidence();
    const history = historyOf(evidence);
    return {
      ...judgeHistory(history),
      evidence,
      history,
      trace,
      faults: rig.faults.length,
      calls: rig.calls,
      parks: rig.parks,
    };
  } finally {
    await rig.close();
  }
}

function pausedDags(rig) {
  return rig.table().slots.filter((state) => state.paused && dagIn(rig.evidence().versions.at(-1), state.dag));
}

/** Once the pauses that were asked for have had time to arrive. */
async function resumeDags(rig) {
  const isAsking = () => rig.asked.some(({ what, arn }) => ['pause', 'resume'].includes(what) && rig.isRunning(arn));
  for (let tries = 0; tries < 20 && (isAsking() || pausedDags(rig).length > 0); tries++) {
    for (const { dag } of isAsking() ? [] : pausedDags(rig)) await rig.resume(dag);
    await rig.seconds(tries === 0 ? 100 : 300);
  }
}

/** Gives the sweeper time to make up for a tick that was lost. */
function untilTickIsDue(rig, dags) {
  const hasRun = ({ id }) => rig.table().runs.some(({ dag, runId }) => dag === id && runId === TICK);
  return dags.every(hasRun) || rig.clock.advance(20 * MINUTE);
}

/**
 * Three things are held on purpose until a person acts. A paused backfill keeps its lock, so they resume it. A task that
 * ended with a submit unanswered keeps its place in a pool, so they settle it, but only once an alert has told them.
 * A run waits for a task that went wrong in the previous run, so they mark that task, but only if it has gone wrong.
 * A mapped group that never had a list has no items to mark, so they run it again.
 */
function resumedAndQuiet(rig) {
  return rig.quiet(async ({ backfills, runs, tasks, items }) => {
    for (const { dag, runId, task } of brokenPasts(runs, tasks)) {
      const { items } = tasks.find((each) => each.dag === dag && each.runId === runId && each.task === task) ?? {};
      const canMark = !task.includes('.') || items?.counts;
      await (canMark ? rig.mark(dag, runId, task, 'succeeded') : rig.start(dag, runId, { rerun: true }));
    }
    // A pause whose execution was killed may still have arrived since.
    for (const { dag } of pausedDags(rig)) await rig.resume(dag);
    for (const { dag, state } of backfills) if (state === 'paused') await rig.changeBackfill(dag, 'resume');
    const { alerts, versions } = rig.evidence();
    for (const { dag, runId, task, state, intent, unanswered } of [...tasks, ...items]) {
      if (!(state === 'failed' && unanswered && intent?.poolSlot)) continue;
      if (!alerts.some((alert) => alert.dag === dag && alert.runId === runId)) continue;
      if (versions.at(-1).dags.some(({ id }) => id === dag)) await rig.mark(dag, runId, task, 'failed');
      else rig.cancel(dag, runId);
    }
  });
}

function brokenPasts(runs, tasks) {
  return tasks.flatMap(({ dag, runId, waiting }) => {
    const own = runs.find((run) => run.dag === dag && run.runId === runId);
    if (waiting?.reason !== 'previous_run' || !own.waitsForPast) return [];
    const earlier = runs.filter(
      (run) => run.dag === dag && run.runId === run.logicalDate && run.runId < own.logicalDate,
    );
    const { runId: previous, taskStates = {} } = earlier.sort((a, b) => a.runId.localeCompare(b.runId)).at(-1);
    // The awaited task may have been renamed since this one began to wait. People are shown the run's message.
    const ids = [waiting, own.waitsForPast].map(({ message }) => /"(.+?)"/.exec(message)[1]);
    const id = ids.find((each) => taskStates[each] && !isGood(taskStates[each]));
    return id ? { dag, runId: previous, task: id } : [];
  });
}
