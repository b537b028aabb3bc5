import { dagIn, firstId, specIn, withDownstream } from './dags.js';

// The evidence, sorted by run and by task. A moment is anything with the `index` of a write to the table and a time,
// `at`. A write also has its `record`, the one `before`, and the invocation that made it, `by`.

export const isOver = (state) => state !== 'pending' && state !== 'running';
export const isGood = (state) => state === 'succeeded' || state === 'skipped';
export const latest = (moments, { index }) => moments.findLast((each) => each.index <= index);
export const between = (moments, from, to) => moments.filter(({ index }) => index >= from.index && index <= to.index);
export const BEGINNING = { index: 0, at: 0 };

/** What a person asked for through the execution that made this invocation. */
export function requestBehind({ asked }, { event: { caller } }, ...whats) {
  const isIts = ({ what, arn, redrive }) => whats.includes(what) && arn === caller.arn && redrive === caller.redrive;
  return caller && asked.find(isIts);
}

class Task {
  writes = [];
  /** The writes that ended it, once for each start and each mark. Each has its `state`, and a mark its `mark`. */
  ends = [];
  /** Its jobs in the vendors' ledgers. Each has `begun`, the moment at which Relatch decided to start it. */
  jobs = [];
  /** The writes of attempts that ended without a job. */
  misses = [];

  constructor(run, id) {
    Object.assign(this, { run, id, name: `${run.name} ${id}` });
    const { apps } = run.history;
    const isMine = (each) => firstId(apps, run.dag, each) === id;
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

  lastRerun = (moment) => this.run.starts.findLast((start) => start.index <= moment.index && start.repeats(this));
  lastMark = (moment) => this.ends.findLast((end) => end.mark && end.index <= moment.index);

  /** The end that still stands: since then nobody has asked for it again, and it has not begun again. */
  standing(moment) {
    const end = latest(this.ends, moment);
    const isRepeated = this.lastRerun(moment)?.index > end?.index;
    return end && !isRepeated && isOver(latest(this.writes, moment).record.state) ? end : undefined;
  }

  /** How it has ended under the start that the run has at this moment. */
  settled(moment) {
    const end = this.standing(moment);
    return end?.index >= this.run.startAt(moment).index ? end : undefined;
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
    const mark = requestBehind(this.run.history, by, 'mark');
    const isNews = before?.state !== record.state || before.startId !== record.startId;
    if (isOver(record.state) && (isNews || mark)) this.ends.push({ ...write, state: record.state, mark });
    const { attempt } = record;
    if (attempt && attempt.jobId === undefined && attempt.number !== before?.attempt?.number) this.misses.push(write);
  }
}

class Run {
  writes = [];
  /** The writes that gave it a new start. Each has the `request` for it, if it is a person's or a backfill's. */
  starts = [];
  #tasks = new Map();

  constructor(history, dag, date) {
    Object.assign(this, { history, dag, date, name: `${dag} ${date}` });
  }

  get tasks() {
    return [...this.#tasks.values()];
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
    if (record.start.id === before?.start.id) return;
    const request =
      record.start.by === 'backfill'
        ? this.history.backfills.get(record.backfill?.id)?.request
        : requestBehind(this.history, by, 'start', 'redrive');
    // A redrive asks again for what its execution was started for, unless that execution had got past its first step.
    const { rerun, rerunFrom } = (by.event.op !== 'finish' && request?.input) || {};
    const fromBackfill = record.start.by === 'backfill' ? request?.input : undefined;
    const dag = dagIn(by.version, this.dag);
    const named = rerunFrom && dag ? withDownstream(dag, rerunFrom).map((id) => this.task(id)) : [];
    // Whether a trigger had the right to ask for that is judged with the start.
    const isAfresh = record.start.by === 'trigger' && record.generation > before?.generation;
    const repeats = (task) =>
      Boolean(rerun) || isAfresh || fromBackfill?.reprocess === 'completed' || named.includes(task);
    const previous = this.starts.at(-1);
    const skips = (task) =>
      fromBackfill
        ? (fromBackfill.skip ?? []).some((id) => this.task(id) === task)
        : !repeats(task) && Boolean(previous?.skips(task));
    this.starts.push({ ...write, request, isAfresh, repeats, skips });
  }
}

/** The evidence (see `rig.evidence`), with `runs`, `tasks`, `backfills` by id, and `run(dag, date)`. */
export function historyOf(evidence) {
  const runs = new Map();
  const history = { ...evidence, backfills: new Map() };
  history.run = (dag, date) => runs.get(`${dag} ${date}`) ?? new Run(history, dag, date);
  history.executionAt = (arn) => evidence.executions.find(({ executionArn }) => executionArn === arn);
  const keptRun = (dag, date) => runs.set(`${dag} ${date}`, history.run(dag, date)).get(`${dag} ${date}`);

  for (const write of evidence.writes) {
    const { kind, record, by } = write;
    if (kind === 'runs') keptRun(record.dag, record.logicalDate).add(write);
    if (kind === 'tasks' && record) keptRun(record.dag, record.logicalDate).task(record.task).add(write);
    if (kind !== 'backfills') continue;
    if (!write.before)
      history.backfills.set(record.id, { request: requestBehind(history, by, 'backfill'), writes: [] });
    history.backfills.get(record.id).writes.push(write);
  }
  history.jobs = evidence.jobs.map((line) => {
    const [dag, date, id] = line.owner.split(' ');
    const task = keptRun(dag, date).task(id);
    const { key } = line.sent;
    const begun = (key && task.writes.find(({ record }) => record.intent?.key === key)) || line.sent;
    task.jobs.push({ ...line, task, begun });
    return task.jobs.at(-1);
  });
  history.runs = [...runs.values()];
  history.tasks = history.runs.flatMap(({ tasks }) => tasks);
  return history;
}
