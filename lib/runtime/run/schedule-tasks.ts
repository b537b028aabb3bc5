import { forEach } from '../../model/each.js';
import { isMapped, leaderOf, membersOf } from '../../model/run/nodes.js';
import { followersOf } from '../../model/run/ready.js';
import { ignoreConflict, WriteConflict } from '../../store/conflicts.js';
import { scheduleMapped } from './schedule-mapped.js';
import type { Advance, Outcome } from './schedule-task.js';
import { scheduleTask } from './schedule-task.js';

/** Starts with these tasks, and goes on downstream through each that is found to have ended, or is ended here. */
export async function scheduleTasks(advance: Advance, first: readonly string[]): Promise<void> {
  const { run, records } = advance;
  const passed = new Set<string>();
  for (let wave = [...new Set(first.map((id) => leaderOf(run, id)))]; wave.length > 0; ) {
    const outcomes = new Map<string, Outcome>();
    await forEach(wave, async (id) =>
      outcomes.set(id, (await scheduleNode(advance, id).catch(ignoreConflict)) ?? 'conflict'),
    );
    const having = (...kinds: Outcome[]) => [...outcomes].flatMap(([id, is]) => (kinds.includes(is) ? id : []));
    advance.ended.push(...having('ended'));
    if (having('conflict').length > 0) throw new WriteConflict('The run or one of its tasks has changed.');
    if (run.stop) break;

    // A follower that was in this wave has seen the tasks that had ended before it, but not those that ended in it.
    const justEnded = having('ended').flatMap((id) => followersOf(run, id));
    const unreached = having('was_over').flatMap((id) => followersOf(run, id).filter((next) => !outcomes.has(next)));
    for (const id of having('ended', 'was_over')) passed.add(id);
    wave = [...new Set([...justEnded, ...unreached])].filter((id) => !passed.has(id));
    if (justEnded.length > 0) records.forgetOpenTasks();
  }
}

/** A task that is no longer mapped may still have items with jobs. */
async function scheduleNode(advance: Advance, id: string): Promise<Outcome> {
  const { run, records } = advance;
  const hasItems = isMapped(run, id) || (await records.get(id))?.items !== undefined;
  return hasItems ? scheduleMapped(advance, membersOf(run, id)) : scheduleTask(advance, id);
}
