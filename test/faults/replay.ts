import { isDeepStrictEqual } from 'node:util';
import { judge } from './judge/judge.js';
import { ALL_FAULTS, describeCall } from './rig/faults.js';
import { openRig } from './rig/rig.js';
import { buildStack } from './rig/stack.js';

/** A scenario's stack, with its `next` version if it has one. */
export function buildScenario(scenario, code) {
  const stack = buildStack({ dags: scenario.dags, ...scenario.props }, code);
  const next = scenario.next && buildStack({ label: 'v2', ...scenario.next(scenario) }, code);
  const remove = () => {
    stack.remove();
    next?.remove();
  };
  return { ...stack, next, remove };
}

/**
 * Plays a scenario, with a fault at one crash point if given. Gives the crash points that it passed, such as
 * `job PutItem tasks #2`, and the promises that were broken.
 */
export async function replay(stack, scenario, { point, fault } = {}) {
  const rig = await openRig(stack, scenario);
  let [points, counts, struck] = [[], new Map(), false];
  let armed = false;
  rig.disturb = (call, forward) => {
    if (!armed || struck || scenario.only?.(call) === false) return forward();
    const name = describeCall(call);
    counts.set(name, (counts.get(name) ?? 0) + 1);
    points.push(`${name} #${counts.get(name)}`);
    if (points.at(-1) !== point) return forward();
    struck = true;
    rig.faults.push(rig.clock.now());
    return ALL_FAULTS[fault](rig, call, forward);
  };

  try {
    await scenario.before?.(rig, stack.next);
    armed = true;
    await scenario.play(rig, stack.next);
    await rig.quiet();
    const wanted = { ...scenario, jobs: scenario.jobsAfter?.[`${fault} at ${point}`] ?? scenario.jobs };
    const ends = [wanted, ...((point && scenario.orElse) || [])].map((end) =>
      surprises(end, rig.ledger.jobs, rig.table()),
    );
    const problems = [...judge(rig.evidence()), ...(ends.find(({ length }) => length === 0) ?? ends[0])];
    if (!point && scenario.group === 'waiting' && rig.parks === 0) problems.push('replay: no task was parked');
    if (point && !struck) problems.push('replay: the crash point was never reached');
    return { points, problems };
  } finally {
    await rig.close();
  }
}

/** One fault must change nothing: not a job, a retry or an outcome. */
function surprises({ jobs: wantedJobs, runs, backfills = [], byDay }, jobs, table) {
  const named = (text) => text.replace(/Z_\w+/, 'Z_key').replace(/T\S+Z/, (time) => (byDay ? '' : time));
  const found = { jobs: {}, runs: {}, backfills: table.backfills.map(({ state }) => state) };
  for (const { owner, state, neverBegan } of jobs) {
    const key = named(owner.slice(owner.indexOf(' ') + 1));
    found.jobs[key] = [...(found.jobs[key] ?? []), neverBegan ? 'never began' : state];
  }
  // The runs of one date in several dags must end alike.
  for (const { runId, state } of table.runs) {
    const key = named(runId);
    found.runs[key] = (found.runs[key] ?? state) === state ? state : 'mixed';
  }
  return isDeepStrictEqual(found, { jobs: wantedJobs, runs, backfills }) ? [] : [`outcome: ${JSON.stringify(found)}`];
}
