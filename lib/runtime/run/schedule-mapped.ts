import type { Pass, Tally } from '../../model/format/items.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { mayHaveJob } from '../../model/job/attempts.js';
import { own } from '../../model/json.js';
import {
  asOneJob,
  blockedHead,
  blockingHead,
  endedHead,
  hasOldJobs,
  headAfterFollowing,
  openedHead,
} from '../../model/run/heads.js';
import { isMapped } from '../../model/run/nodes.js';
import { EMPTY_TALLY, isComplete } from '../../model/run/pass.js';
import { enteredAs, specFor } from '../../model/run/ready.js';
import { isOver } from '../../model/run/states.js';
import { hasExecution, isActiveIn, isCurrent, isSettled } from '../../model/run/tries.js';
import { Mapping } from './mapping.js';
import { currentPass, runPass } from './pass.js';
import { carryItems } from './renames.js';
import { type Advance, type Outcome, readNext, scheduleTask, storeAndLaunch } from './schedule-task.js';

// The scheduler's work on the tasks that share a `forEach`. It decides which pass their items need, and ends their heads.

export async function scheduleMapped(advance: Advance, members: readonly string[]): Promise<Outcome> {
  const { run, records } = advance;
  const mapping = new Mapping(advance, members);
  // The leader is written last, so it is read first: no other head is then older than the pass that it shows.
  await records.get(mapping.leaderId);
  await Promise.all(members.map((id) => records.get(id)));
  const hasEnded = () => mapping.heads.every((head) => isSettled(run, head));
  await carryItems(mapping);
  if (!run.stop && hasEnded()) return 'was_over';
  if (await hasHeadAtWork(mapping)) return 'open';
  const { leader } = mapping;
  const isCancelled = leader?.cancel?.ofTask && isCurrent(run, leader) && !isOver(leader.state);
  await (run.stop || isCancelled ? windDown(mapping) : goOn(mapping));
  return hasEnded() ? 'ended' : 'open';
}

/** A head has an execution to expand its list, or to follow a job from before a deployment gave the task a `forEach`. */
async function hasHeadAtWork({ advance, heads }: Mapping): Promise<boolean> {
  const { run, records } = advance;
  const working = heads.flatMap((head) => (head && (hasExecution(run, head) || mayHaveJob(head)) ? head.task : []));
  for (const id of working) await scheduleTask(advance, id);
  return working.some((id) => records.known.get(id)?.launch);
}

/** After a stop or a cancel. */
async function windDown(mapping: Mapping): Promise<void> {
  const { advance, leader } = mapping;
  const isDone = leader && isOver(leader.state) && isActiveIn(advance.run, leader);
  if (!isDone && mapping.mayHaveJobs) await endIfComplete(mapping, await runPass(mapping, 'cancel'));
  else await scheduleHeads(mapping);
}

/** As if they were plain tasks. */
async function scheduleHeads({ advance, members }: Mapping): Promise<void> {
  for (const id of members) await scheduleTask(advance, id);
}

/** Ends the heads if that is due. Otherwise it follows any old jobs, has the list expanded, and then runs the items. */
async function goOn(mapping: Mapping): Promise<void> {
  const { members, situation } = mapping;
  const worked = currentPass(mapping, 'work');
  if (worked && isComplete(worked)) return endIfComplete(mapping, worked);
  const keepsItsEnd = (id: string) => isOver(enteredAs(id, mapping.head(id), situation).state);
  if (members.every(keepsItsEnd)) return scheduleHeads(mapping);
  if (await endIfBlocked(mapping)) return;
  await mapping.update((id, head) =>
    head && (isOver(head.state) || !isCurrent(situation.run, head)) ? openedHead(id, head, situation) : undefined,
  );

  let next = await readLeadersNext(mapping);
  // Jobs are followed whatever the graph says, since they may hold locks or pool slots that upstream tasks need.
  if (mapping.mayHaveJobs && !mayRunItems(mapping, next)) {
    if (!(await followJobs(mapping)) || (await endIfBlocked(mapping))) return;
    next = await readLeadersNext(mapping);
  }
  if (next?.state === 'running' && mapping.list) await endIfComplete(mapping, await runPass(mapping, 'work', next));
  else if (next) await storeLeader(mapping, next);
}

function mayRunItems({ advance, heads, list }: Mapping, leader: TaskRecord | undefined): boolean {
  return leader?.state === 'running' && !heads.some((head) => hasOldJobs(advance.run, head, list));
}

/** Starts no job, and says whether those that the items had have all been seen to their end. */
async function followJobs(mapping: Mapping): Promise<boolean> {
  const followed = await runPass(mapping, 'follow');
  if (!followed) return false;
  const { advance, list } = mapping;
  await mapping.update((id, head) => head && headAfterFollowing(advance.run, head, tallyOf(followed, id), list));
  return true;
}

/** If it is to run, its execution expands the list or, where a deployment has taken the `forEach` away, runs one job. */
async function storeLeader(mapping: Mapping, next: TaskRecord): Promise<void> {
  const { advance } = mapping;
  const isPlain = next.state === 'running' && !isMapped(advance.run, mapping.leaderId);
  const stored = await storeAndLaunch(advance, isPlain ? asOneJob(next) : next, mapping.leader);
  advance.records.known.set(stored.task, stored);
  await endIfBlocked(mapping);
}

/** Once the leader has been let run, its upstream tasks are not read again for each item. */
async function readLeadersNext({ advance, leader, leaderId, situation }: Mapping) {
  const isRunning = leader?.ready && leader.state === 'running' && specFor(advance.run, situation.dag, leaderId);
  return isRunning ? leader : readNext(advance, leaderId, leader);
}

/** If one head has ended so that no item may run, ends the others too, and says so. */
async function endIfBlocked(mapping: Mapping): Promise<boolean> {
  const { situation } = mapping;
  const blocker = blockingHead(situation.run, mapping.heads);
  if (!blocker) return false;
  await mapping.update((id, head) => {
    const entered = enteredAs(id, head, situation);
    return isOver(entered.state) ? entered : blockedHead(entered, blocker);
  });
  return true;
}

const tallyOf = ({ tallies }: Pass, id: string): Tally => own(tallies, id) ?? EMPTY_TALLY;

async function endIfComplete(mapping: Mapping, complete: Pass | undefined): Promise<void> {
  if (!complete) return;
  const { run } = mapping.advance;
  const { cancel } = mapping.leader ?? {};
  await mapping.update((id, head) =>
    head && !isOver(head.state)
      ? endedHead(run, { ...head, cancel }, tallyOf(complete, id), complete.mode === 'cancel')
      : undefined,
  );
}
