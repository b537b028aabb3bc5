import { randomUUID } from 'node:crypto';
import { settingsSchema } from '../../lib/model/dag/task.js';

const execution = { arn: 'arn:aws:states:us-east-1:123456789012:execution:relatch-dag-d:one', redrive: 0, since: 0 };

export function aRun(dag: string, date = '2026-03-01T00:00:00Z') {
  const generations = { generation: 0, rerunGeneration: 0, taskRerunGenerations: {} };
  const start = { id: 'start', by: 'person', at: 0 };
  const plan = { params: {}, graph: [], skip: [] };
  return { dag, runId: date, logicalDate: date, state: 'running', ...plan, ...generations, start, execution };
}

export function aTask({ dag, runId }, task: string) {
  const fresh = { tryId: { generation: 0, startId: 'start' }, retriesUsed: 0, earlier: [], durations: [] };
  return { dag, runId, task, settings: settingsSchema.parse({}), state: 'running', ...fresh };
}

export function withIntent(task, resourceLock?: string) {
  const address = {
    key: randomUUID(),
    generation: 0,
    connector: 'airbyte',
    resourceLock,
    request: {},
    since: 0,
    timeoutSeconds: 60,
  };
  const send = {
    token: randomUUID(),
    sendBy: 1,
    sentAt: 0,
    inDoubt: false,
    resent: false,
    holdsLock: resourceLock !== undefined,
  };
  return { ...task, intent: { ...address, ...send, decision: 'submitted' } };
}

export function withJob({ intent, ...task }, jobId: string) {
  return { ...task, attempt: { ...intent, number: 1, startedAt: 0, jobId } };
}

export function aBackfill(dag: string, id: string) {
  return {
    dag,
    id,
    state: 'running',
    cancelling: false,
    plan: { schedule: '@daily', timeZone: 'UTC', first: 0, last: 0, backwards: false, total: 1, trimmed: false },
    reprocess: 'none',
    maxActiveRuns: 1,
    params: {},
    skip: [],
    cursor: { position: 0 },
    active: [],
    counts: { succeeded: 0, failed: 0, cancelled: 0, skipped: 0 },
    execution,
    createdAt: 0,
  };
}
