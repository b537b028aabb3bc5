import type { PlaceHolder, TaskRecord } from '../format/records.js';
import { isOver } from '../run/states.js';
import { liveJob } from './attempts.js';

/** The place that a task holds: from the write of its intent until its job is known to be over, or is abandoned. */
export function holderOfPlace(task: TaskRecord | undefined): PlaceHolder | undefined {
  const { place, since = 0 } = task?.intent ?? (task && liveJob(task)) ?? {};
  if (!task || !place) return undefined;
  const { dag, logicalDate } = task;
  return { ...place, dag, logicalDate, task: task.task, since, followed: !isOver(task.state) };
}

/**
 * The numbers of the places that may be taken. They are the lowest free ones, so that after a pool has shrunk, tasks
 * that take places at the same moment choose from the same few, and cannot fill it beyond its size.
 */
export function freePlaces(size: number, holders: readonly PlaceHolder[]): number[] {
  const taken = new Set(holders.map(({ index }) => index));
  const free = Array.from({ length: size }, (_, index) => index).filter((index) => !taken.has(index));
  return free.slice(0, Math.max(0, size - holders.length));
}

/** For a task that has ended, once its job has too. The outcome is left for a later start to ask about. */
export function withoutPlace(task: TaskRecord): TaskRecord {
  return { ...task, attempt: task.attempt && { ...task.attempt, place: undefined } };
}
