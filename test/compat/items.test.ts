import { expect, test } from 'vitest';
import { taskSchema } from '../../lib/model/format/task-record.js';
import { phaseOf } from '../../lib/model/job/phase.js';
import { decode } from '../../lib/store/items.js';
import { kindOf, READERS, recordsOf } from './kinds.js';
import { readFixture } from './restore.js';

const distinct = (values) => [...new Set(values)].filter((value) => value !== undefined).sort();
const words = (text) => text.trim().split(/\s+/).sort();

/** Each plain value by its path. An alert for the topic holds its fields as JSON text. */
function leavesOf(value, path = '') {
  if (path === '.message') return leavesOf(JSON.parse(value), '.alert');
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) return [[path, JSON.stringify(value)]];
  return entries.flatMap(([key, part]) => leavesOf(part, `${path}.${key}`));
}

const NEW_PATHS = [
  [/logicalDate$/, 'runId'],
  ['pastGate', 'conditionMet'],
  [/^\.(generation|startId)$/, '.tryId.$1'],
  [/^\.round$/, '.tryId.retryNumber'],
  ...Object.entries({
    blocked: 'resourceBusy',
    freedPlace: 'poolSlotFreed',
    holdsTurn: 'holdsLock',
    line: 'queue',
    looseCancels: 'requestsInFlight',
    notBefore: 'retryAt',
    place: 'poolSlot',
    rerunAt: 'rerunGeneration',
    taskRerunAt: 'taskRerunGenerations',
    trouble: 'outage',
    turn: 'resourceLock',
    watch: 'sensor',
  }).map(([old, name]) => [new RegExp(`\\.${old}\\b`), `.${name}`]),
];

/** Whether the value is there under its old path or a new one. A stop's id was part of the task's `owner`. */
function isKept(path, value, read) {
  const renamed = (rules) => rules.reduce((each, [old, name]) => each.replace(old, name), path);
  if (path === '.owner') return read.get('.tryId.stopId') === value.replace('stop#', '');
  return [path, renamed(NEW_PATHS), renamed(NEW_PATHS.slice(1))].some((each) => read.get(each) === value);
}

/** What told only of executions that held the graph, or of a queue's lane, which its key tells too. */
function isObsolete(kind, path, written) {
  if (kind === 'runs') return ['.restarts', '.takeovers', '.execution.outdated'].includes(path);
  if (kind === 'queue') return path === '.scheduled';
  if (kind !== 'tasks') return false;
  if (path === '.owner') return !written.owner.startsWith('stop#');
  return path.startsWith('.waiting.') && written.waiting.reason === 'upstream';
}

/** An alert no longer quotes rows. */
function isCutShort(path, value, read) {
  const [kept, cut] = read.get(path)?.split(' … (the rest quotes data') ?? [];
  return path.startsWith('.alert.tasks.') && cut !== undefined && value.startsWith(kept);
}

test.each(['format-1', 'format-1-connectors', 'format-2'])(
  'every item of %s is read with nothing lost',
  async (name) => {
    const { items } = readFixture(name);

    for (const item of items) {
      const [kind, written] = [kindOf(item), JSON.parse(item.data)];
      const read = new Map(leavesOf(await READERS[kind](item, items)));
      const lost = leavesOf(written)
        .filter(([path, value]) => !isKept(path, value, read))
        .filter(([path, value]) => !isObsolete(kind, path, written) && !isCutShort(path, value, read));
      expect(lost, `${item.pk} ${item.sk}`).toEqual([]);
    }
  },
);

const { items, now } = readFixture('format-2');
const [runs, tasks] = [recordsOf(items, 'runs'), recordsOf(items, 'tasks')];

test('format 2 has every kind of item, and runs with a graph stored apart', () => {
  expect(distinct(items.map(kindOf))).toEqual(Object.keys(READERS).sort());
  expect(distinct(items.filter(({ version }) => version === 2).map(kindOf))).toEqual(['runs']);
});

test('format 2 has runs and tasks in every state, and tasks that wait for each reason', () => {
  expect(distinct(runs.map(({ state }) => state))).toEqual(words('pending running succeeded failed cancelled'));
  expect(distinct(runs.map(({ start }) => start.by))).toEqual(words('person schedule backfill trigger'));
  expect(runs.flatMap(Object.keys)).toEqual(expect.arrayContaining(words('stop retired added retried paged toldLate')));
  expect(distinct(tasks.map(({ state }) => state))).toEqual(
    words('pending running succeeded failed cancelled skipped upstream_failed'),
  );
  const read = items.filter((item) => kindOf(item) === 'tasks').map((item) => decode(taskSchema, item));
  expect(distinct(read.map((task) => phaseOf(task, now).is))).toEqual(
    words('unready delayed ready submitting following cancelling over'),
  );
  expect(distinct(tasks.map(({ waiting }) => waiting?.reason))).toEqual(
    words('upstream previous_run retry_delay turn pool old_job dag data'),
  );
  expect(tasks.map(({ decision }) => decision)).toEqual(expect.arrayContaining(words('marked attached repaired')));
  expect(tasks.flatMap(Object.keys)).toEqual(
    expect.arrayContaining(words('trouble formerIds leftOut unanswered looseCancels')),
  );
});

test("an added task that waited for a removed task's job is not read as ready to start its own", () => {
  const item = items.find(({ pk, sk }) => pk === 'tasks#changed#2026-03-01T00:00:00Z' && sk === 'added');

  expect(JSON.parse(item.data)).toMatchObject({ pastGate: true, waiting: { reason: 'old_job' } });
  expect(phaseOf(decode(taskSchema, item), now).is).toBe('unready');
});

test.each([
  ['only an intent', ({ intent }) => intent],
  ['a live job', ({ attempt }) => !attempt?.outcome && attempt],
  ['an ended job', ({ attempt }) => attempt?.outcome && attempt],
])('format 2 has a task with %s for each connector that runs jobs', (_, addressIn) => {
  const connectors = words(`
    airbyte snowflake run-code databricks-run-now dbt-cloud ecs fivetran glue lambda-invoke step-function databricks-submit-run`);

  expect(tasks.map((task) => addressIn(task)?.connector)).toEqual(expect.arrayContaining(connectors));
});
