import type { Pass, Tally } from '../../model/format/items.js';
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

async function windDown(mapping: Mapping): Promise<void> {
  const { advance, leader } = mapping;
  const isDone = leader && isOver(leader.state) && isActiveIn(advance.run, leader);
  if (!isDone && mapping.heads.some((head) => head?.items?.mayHaveJobs))
    return endAfter(mapping, await runPass(mapping, 'cancel'));
  for (const id of mapping.members) await scheduleTask(advance, id);
}

async function goOn(mapping: Mapping): Promise<void> {
  const { advance, members, situation } = mapping;
  const { run } = advance;
  const worked = currentPass(mapping, 'work');
  if (worked && isComplete(worked)) return endAfter(mapping, worked);
  if (members.every((id) => isOver(enteredAs(id, mapping.head(id), situation).state))) {
    for (const id of members) await scheduleTask(advance, id);
    return;
  }
  if (await endIfBlocked(mapping)) return;
  await mapping.update((id, head) =>
    head && (isOver(head.state) || !isCurrent(run, head)) ? openedHead(id, head, situation) : undefined,
  );

  let next = await readLeadersNext(mapping);
  const mayWork = () => next?.state === 'running' && !mapping.heads.some((head) => hasOldJobs(run, head, mapping.list));
  // Jobs are followed whatever the graph says, since they may hold locks or pool slots that upstream tasks need.
  if (!mayWork() && mapping.heads.some((head) => head?.items?.mayHaveJobs)) {
    const [followed, { list }] = [await runPass(mapping, 'follow'), mapping];
    if (!followed) return;
    await mapping.update((id, head) => head && headAfterFollowing(run, head, tallyOf(followed, id), list));
    if (await endIfBlocked(mapping)) return;
    next = await readLeadersNext(mapping);
  }
  if (!next) return;
  if (next.state === 'running' && mapping.list) return endAfter(mapping, await runPass(mapping, 'work', next));

  // Its execution expands the list or, if a deployment has taken the `forEach` away, runs it as a plain task.
  const isPlain = next.state === 'running' && !isMapped(run, mapping.leaderId);
  const stored = await storeAndLaunch(advance, isPlain ? asOneJob(next) : next, mapping.leader);
  advance.records.known.set(stored.task, stored);
  await endIfBlocked(mapping);
}

/** Once the leader has been let run, its upstream tasks are not read again for each item. */
async function readLeadersNext({ advance, leader, leaderId, situation }: Mapping) {
  const isRunning = leader?.ready && leader.state === 'running' && specFor(advance.run, situation.dag, leaderId);
  return isRunning ? leader : readNext(advance, leaderId, leader);
}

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

async function endAfter(mapping: Mapping, complete: Pass | undefined): Promise<void> {
  if (!complete) return;
  const { run } = mapping.advance;
  const { cancel } = mapping.leader ?? {};
  await mapping.update((id, head) =>
    head && !isOver(head.state)
      ? endedHead(run, { ...head, cancel }, tallyOf(complete, id), complete.mode === 'cancel')
      : undefined,
  );
}
