import type { DagState } from '../format/dag-state.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { jsonBytes } from '../json.js';
import { taskWithoutData } from '../redaction.js';
import { commandFor } from '../remedies.js';
import type { RunDocument } from './documents.js';
import { runDocument, runWithCommands } from './documents.js';

// A run as the output of its execution, or as the cause of that execution's failure.

/** The run without users' data. A trigger can fill params from an output, so they are left out too. */
export function executionDocument(run: RunRecord, tasks: readonly TaskRecord[], dagState?: DagState): RunDocument {
  return runDocument({ ...run, params: {} }, tasks.map(taskWithoutData), dagState);
}

/** As much of the document as fits: every task's state, and then details, first those of the tasks that failed. */
export function fitRunDocument(program: string, given: RunDocument, bytes: number): object {
  const document = runWithCommands(program, given);
  if (jsonBytes(document) <= bytes) return document;
  const { dag, runId, logicalDate, state, error } = document;
  const truncated = `For all of it: ${commandFor(program, 'showRun', document)}`;
  const head = { dag, runId, logicalDate, state, error, truncated };
  const brief = Object.entries(document.tasks).map(
    ([id, { state, jobId, url, error }]) => [id, { state, jobId, url, error }] as const,
  );
  const tasks: Record<string, object> = Object.fromEntries(brief.map(([id, { state }]) => [id, { state }]));
  let room = bytes - jsonBytes({ ...head, tasks });
  for (const [id, task] of brief.toSorted(([, a], [, b]) => Number(!a.error) - Number(!b.error))) {
    room -= jsonBytes(task) - jsonBytes(tasks[id]);
    if (room < 0) break;
    tasks[id] = task;
  }
  return { ...head, tasks };
}
