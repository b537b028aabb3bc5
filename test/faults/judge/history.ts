import { dagIn, firstId, partsOf, specIn, withDownstream } from './dags.js';

// The evidence, sorted by run and by task. A moment is anything with the `index` of a write to the table and a time,
// `at`. A write also has its `record`, the one `before`, and the invocation that made it, `by`.

export const isOver = (state) => state !== 'pending' && state !== 'running';
export const isGood = (state) => state === 'succeeded' || state === 'skipped';
/** For the write that stops a run. */
export const isByTimeout = ({ record, before }) => record.error?.name === 'RunTimedOut' && before.state === 'running';
export const latest = (moments, { index }) => moments.findLast((each) => each.index <= index);
export const between = (moments, from, to) => moments.filter(({ index }) => index >= from.index && index <= to.index);
/** The moments at which the table may have been read from one instant to another. */
export const momentsDuring = ({ writes }, from, to) =>
  [writes.findLast(({ at }) => at < from) ?? BEGINNING, ...writes.filter(({ at }) => at >= from && at <= to)].map(
    ({ index, at, kind }) => ({ index, at, kind }),
  );
/** The versions of the functions that were deployed at some time from one instant to another. */
export const versionsDuring = ({ versions }, from, to) =>
  versions.filter(({ at }, place) => at <= to && !(versions[place + 1]?.at < from));
export const BEGINNING = { index: 0, at: 0 };

/** What a person asked for through the execution that made this invocation. */
export function requestBehind({ asked }, { event: { caller } }, ...whats) {
  const isIts = ({ what, arn, redrive }) => whats.includes(what) && arn === caller.arn && redrive === caller.redrive;
  return caller && asked.find(isIts);
}

/** Whether the step that made a write had read its run before this change, as the start and retry that it stored show. */
function missed({ by, record }, change) {
  const { start, retried } = change.record;
  const shows = record.tryId.startId === start.id && (record.tryId.retryNumber ?? 0) >= (retried?.[record.task] ?? 0);
  return change.at > by.at && !shows;
}

/** A task, or an item of one. An item has its `position` in the list, and its task as its `head`. */
class Task {
  writes = [];
  /** The writes that ended it, once for each start and each mark. Each has its `state`, and a mark its `mark`. */
  ends = [];
  /** Its jobs in the vendors' ledgers. Each has `begun`, the moment at which Relatch decided to start it. */
  jobs = [];
  /** The writes of attempts that ended without a job. */
  misses = [];
  /** The writes of its run by which a `retry` reset it. */
  resets = [];
  /** The writes by which a person cancelled it alone. */
  cancels = [];

  constructor(run, id) {
    Object.assign(this, { run, id, name: `${run.name} ${id}` });
    const { apps } = run.history;
    const { task, index } = partsOf(id);
    this.position = index;
    this.head = index === undefined ? this : run.task(task);
    const isMine = (each) => firstId(apps, run.dag, each) === task;
    /** Its definition in each version of the app that has it. */
    this.specs = apps.flatMap((app) =>
      Object.keys(dagIn(app, run.dag)?.tasks ?? {})
        .filter(isMine)
        .map((each) => specIn(app, run.dag, each)),
    );
  }

  /** Whether some version of it has this setting. */
  may = (setting, value) => this.specs.some((spec) => spec[setting] === value);
  least = (setting) => Math.min(...this.specs.map((spec) => spec[setting]));
  most = (setting) => Math.max(...this.specs.map((spec) => spec[setting]));

  /** Those of these changes to its run that count at this moment. A step of its own may know of none since it began. */
  #known(changes, moment) {
    const isOwnStep = moment.by?.event.op === 'step' && this.writes.some(({ record }) => record === moment.record);
    return changes.filter((change) => change.index <= moment.index && !(isOwnStep && missed(moment, change)));
  }

  /** Its run's start or, if later, the `retry` that reset it. */
  startAt(moment) {
    const [start = BEGINNING, reset] = [this.run.starts, this.resets].map((each) => this.#known(each, moment).at(-1));
    return reset?.index > start.index ? reset : start;
  }

  isCancelled = (moment) => between(this.cancels, this.startAt(moment), moment).length > 0;
  lastRerun = (moment) => this.#known(this.run.starts, moment).findLast((start) => start.repeats(this.head));
  lastMark = (moment) => this.ends.findLast((end) => end.mark && end.index <= moment.index);

  /** The end that still stands: since then nobody has asked for it again, and it has not begun again. */
  standing(moment) {
    const end = latest(this.ends, moment);
    const isRepeated = end && this.lastRerun(moment) !== this.lastRerun(end);
    return end && !isRepeated && isOver(latest(this.writes, moment).record.state) ? end : undefined;
  }

  /** How it has ended under the start that it has at this moment. */
  settled(moment) {
    const end = this.standing(moment);
    return end && this.startAt(end) === this.startAt(moment) ? end : undefined;
  }

  ancestors(moment) {
    const upstream = this.run.nodeOf(this, moment)?.after.map((id) => this.run.task(id)) ?? [];
    return upstream.flatMap((each) => [each, ...each.ancestors(moment)]);
  }

  /** Its state as a person is shown it. */
  shown(moment) {
    const end = this.standing(moment);
    if (isOver(this.run.at(moment).state)) return end?.state ?? 'cancelled';
    const last = latest(this.writes, moment);
    if (last?.record.state === 'running' && !(this.lastRerun(moment)?.index > last.index)) return 'running';
    const isKept = end?.state === 'succeeded' || this.settled(moment) || !this.run.nodeOf(this, moment);
    return (isKept && end?.state) || this.leftAs(moment) || 'pending';
  }

  /** The state that it keeps, if it had ended when a `rerunFrom` of other tasks made its present start. */
  leftAs(moment) {
    const start = this.startAt(moment);
    const before = { index: start.index - 0.5 };
    if (!start.isPartial || start.repeats(this) || !this.run.nodeOf(this, before)) return undefined;
    return [this.shown(before)].find(isOver);
  }

  /** The jobs begun from one moment to another. */
  jobsBetween = (from = BEGINNING, to) =>
    this.jobs.filter(
      ({ begun, startedAt }) => begun.index >= from.index && begun.index < to.index && startedAt <= to.at,
    );

  add(write) {
    const { record, by } = write;
    const before = this.writes.at(-1)?.record;
    this.writes.push(write);
    // The invocation that carries out a request goes on to advance runs, and those writes are not the request's.
    const isWithRun = this.run.writes.at(-1)?.index === write.index;
    // Items are marked first, and their head then ends as they say.
    const isMarking =
      this.head === this
        ? isWithRun && (record.decision === 'marked' || record.items?.counts)
        : record.decision === 'marked' && record.endedAt >= by.at;
    const asked = isMarking && requestBehind(this.run.history, by, 'mark');
    const named = asked && asked.dag === this.run.dag && this.run.task(asked.input.task);
    const mark = named && (named === this || named === this.head || named.head === this) ? asked : undefined;
    const isNews = before?.state !== record.state || !isSameTry(before, record);
    if (isOver(record.state) && (isNews || mark)) this.ends.push({ ...write, state: record.state, mark });
    const isCancel = record.cancel?.ofTask && record.cancel.since !== before?.cancel?.since;
    if (isCancel && requestBehind(this.run.history, by, 'cancel task')) this.cancels.push(write);
    const { attempt } = record;
    if (attempt && attempt.jobId === undefined && attempt.number !== before?.attempt?.number) this.misses.push(write);
  }
}

class Run {
  writes = [];
  /** The writes that gave it a new start. Each has the `request` for it, if it is a person's or a backfill's. */
  starts = [];
  /** The writes of a `retry`. Each has its `request`, and the tasks that it `reset`. */
  retries = [];
  #tasks = new Map();

  constructor(history, dag, id = '') {
    const [date, suffix] = id.split('_');
    Object.assign(this, { history, dag, id, date, time: Date.parse(date), name: `${dag} ${id}` });
    /** It is not its date's own run. */
    this.isKeyed = suffix !== undefined;
  }

  get tasks() {
    return [...this.#tasks.values()].filter((task) => task.head === task);
  }

  get items() {
    return [...this.#tasks.values()].filter((task) => task.head !== task);
  }

  task(anyId) {
    const id = firstId(this.history.apps, this.dag, anyId);
    if (!this.#tasks.has(id)) this.#tasks.set(id, new Task(this, id));
    return this.#tasks.get(id);
  }

  at = (moment) => latest(this.writes, moment)?.record;
  startAt = (moment) => latest(this.starts, moment) ?? BEGINNING;

  /** The task's place in the run's graph, unless it has none or is retired. */
  nodeOf(task, moment) {
    const { graph = [], retired = [] } = this.at(moment) ?? {};
    return graph.find(({ id }) => this.task(id) === task && !retired.includes(id));
  }

  /** Each record that it had at some time from one instant to another; undefined while it had none. */
  recordsDuring(from, to) {
    const first = this.writes.findLast(({ at }) => at < from)?.record;
    return [first, ...this.writes.filter(({ at }) => at >= from && at <= to).map(({ record }) => record)];
  }

  add(write) {
    this.writes.push(write);
    const { record, before, by } = write;
    // Until a mapped group begins, only its first task has a record.
    for (const { id, mapping } of record.graph) if (mapping) this.task(id);
    if (record.start.id === before?.start.id) return this.#addRetry(write);
    const request =
      record.start.by === 'backfill'
        ? this.history.backfills.get(record.backfill?.id)?.request
        : requestBehind(this.history, by, 'start', 'redrive');
    // A redrive asks again for what its execution was started for, unless that execution had got past its first step.
    const { rerun, rerunFrom } = (by.event.op !== 'finish' && request?.input) || {};
    const fromBackfill = record.start.by === 'backfill' ? request?.input : undefined;
    const dag = dagIn(by.version, this.dag);
    const named = rerunFrom && dag ? withDownstream(dag, rerunFrom).map((id) => this.task(id)) : [];
    // Whether a trigger was right to rerun is for `rules/triggers.ts` to say.
    const isAfresh = Boolean(rerun) || (record.start.by === 'trigger' && record.generation > before?.generation);
    const repeats = (task) => isAfresh || fromBackfill?.reprocess === 'completed' || named.includes(task);
    const previous = this.starts.at(-1);
    const skips = (task) =>
      (fromBackfill?.skip ?? []).some((id) => this.task(id) === task) ||
      (!repeats(task) && Boolean(previous?.skips(task)));
    this.starts.push({ ...write, request, repeats, skips, isPartial: named.length > 0 });
  }

  /** What it reset is taken from the table, and `rules/one-task.ts` says whether that was right. */
  #addRetry(write) {
    const { record, before, by } = write;
    const ids = Object.keys(record.retried ?? {}).filter((id) => record.retried[id] !== before.retried?.[id]);
    if (ids.length === 0) return;
    // A name such as `a[failed]` stands for all the items in that state.
    const reset = ids.filter((id) => !/\[\D+\]$/.test(id)).map((id) => this.task(id));
    this.retries.push({ ...write, request: requestBehind(this.history, by, 'retry'), reset });
    // One that began just before the write goes on as it was.
    for (const task of reset) if (latest(task.writes, write)?.record.state !== 'running') task.resets.push(write);
  }
}

/** The evidence (see `rig.evidence`), with `runs`, `tasks`, `items`, `backfills` by id, and `run(dag, id)`. */
export function historyOf(evidence) {
  const runs = new Map();
  const history = { ...evidence, backfills: new Map() };
  const known = new Map();
  history.run = (dag, id) => {
    if (!known.has(`${dag} ${id}`)) known.set(`${dag} ${id}`, new Run(history, dag, id));
    return known.get(`${dag} ${id}`);
  };
  history.executionAt = (arn) => evidence.executions.find(({ executionArn }) => executionArn === arn);
  const keptRun = (dag, id) => runs.set(`${dag} ${id}`, history.run(dag, id)).get(`${dag} ${id}`);

  for (const write of evidence.writes) {
    const { kind, record, by } = write;
    if (kind === 'runs') keptRun(record.dag, record.runId).add(write);
    if (['tasks', 'items'].includes(kind) && record) keptRun(record.dag, record.runId).task(record.task).add(write);
    if (kind !== 'backfills') continue;
    if (!write.before)
      history.backfills.set(record.id, { request: requestBehind(history, by, 'backfill'), writes: [] });
    history.backfills.get(record.id).writes.push(write);
  }
  history.jobs = evidence.jobs.map((line) => {
    const [dag, runId, id] = line.owner.split(' ');
    const task = keptRun(dag, runId).task(id);
    const { key } = line.sent;
    const begun = (key && task.writes.find(({ record }) => record.intent?.key === key)) || line.sent;
    task.jobs.push({ ...line, task, begun });
    return task.jobs.at(-1);
  });
  history.runs = [...runs.values()];
  history.tasks = history.runs.flatMap(({ tasks }) => tasks);
  history.items = history.runs.flatMap(({ items }) => items);
  return history;
}

/** For two records of a task: whether they are of the same start and the same `retry`. */
export function isSameTry({ tryId: one }, { tryId: other }) {
  return one.startId === other.startId && one.retryNumber === other.retryNumber;
}
