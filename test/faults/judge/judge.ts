import { SECOND } from '../../../lib/model/time/time.js';
import { heldLocks } from '../rig/table.js';

const nameOf = ({ dag, logicalDate, task }) => `${dag} ${logicalDate} ${task}`;
const attemptsOf = (task) => [...task.earlier, ...(task.attempt ? [task.attempt] : [])];

/**
 * Holds what the vendors ran against what people asked for. Of the table it believes nothing: it only checks the
 * table's claims. Gives one line for each broken promise.
 */
export function judge({ ledger, dags, asked, engine }, table) {
  const { jobs } = ledger;
  const alerts = engine.messages.map(({ message }) => JSON.parse(message));
  const owners = new Set([...jobs.map(({ owner }) => owner), ...table.tasks.map(nameOf)]);
  const cases = [...owners].map((owner) => {
    const [dag, date, task] = owner.split(' ');
    const versions = dags.filter(({ id }) => id === dag).map(({ tasks }) => tasks.find(({ id }) => id === task));
    const specs = versions.filter(Boolean);
    return {
      owner,
      specs,
      /** A task that a deployment adds or removes is left out of some runs. */
      upstream: specs[0].after
        .filter((id) => versions.every((spec) => spec?.after.includes(id)))
        .map((id) => jobs.filter((job) => job.owner === `${dag} ${date} ${id}` && !letsGo(dags, dag, id))),
      jobs: jobs.filter((job) => job.owner === owner),
      asked: asked.filter((each) => each.dag === dag && (each.dates?.includes(date) ?? true)),
      record: table.tasks.find((each) => nameOf(each) === owner),
      run: table.runs.find((each) => each.dag === dag && each.logicalDate === date),
      alerted: alerts.some((alert) => alert.dag === dag && alert.logicalDate === date),
    };
  });
  const rules = [secondJobs, sharedJobs, unownedJobs, falseSuccesses, wrongCancels, earlyJobs];
  const running = engine.executions().filter(({ status, name }) => status === 'RUNNING' && !isJob(jobs, name));
  return [
    ...cases.flatMap((each) => rules.flatMap((rule) => [...rule(each)].map((text) => `${text} (${each.owner})`))),
    ...wrongRuns(table, alerts),
    ...brokenBackfills(table),
    ...heldLocks(table).map((lock) => `lock: ${lock}`),
    ...running.map(({ executionArn }) => `lock: ${executionArn} never ends`),
    ...engine.errors.map((error) => `engine: ${error.stack}`),
  ];
}

const letsGo = (dags, dag, task) =>
  dags.some(({ id, tasks }) => id === dag && tasks.some(({ id, settings }) => id === task && !settings.wait));
const isJob = (jobs, executionName) => jobs.some(({ id }) => id.endsWith(`:${executionName}`));
const most = (specs, setting) => Math.max(...specs.map(({ settings }) => settings[setting]));
const least = (specs, setting) => Math.min(...specs.map(({ settings }) => settings[setting]));
const before = (asked, time, ...kinds) => asked.filter(({ what, at }) => kinds.includes(what) && at <= time).length;

function* secondJobs({ jobs, asked, specs }) {
  let repeats = 0;
  for (const [index, job] of jobs.entries()) {
    const last = jobs[index - 1];
    const allowed = before(asked, job.startedAt, 'start', 'rerun') * (most(specs, 'retries') + 1);
    if (last?.endedAt > job.startedAt) yield `duplicate: job ${job.id} began while job ${last.id} ran`;
    else if (last?.state === 'succeeded' && ++repeats > before(asked, job.startedAt, 'rerun')) {
      yield `duplicate: job ${job.id} began after job ${last.id} had succeeded`;
    } else if (index >= allowed) yield `duplicate: job ${job.id} is beyond the ${allowed} that were allowed`;
  }
}

function* sharedJobs({ jobs, record }) {
  for (const { jobId, decision } of record ? attemptsOf(record) : []) {
    if (jobId === undefined || decision === 'attached' || jobs.some(({ id }) => id === jobId)) continue;
    yield `shared: the task took job ${jobId}, which it did not start`;
  }
}

function* unownedJobs({ jobs, record, run, specs, alerted }) {
  const admitted = alerted && record?.error?.name === 'OutcomeUnknown';
  const letGo = specs.some(({ settings }) => !settings.wait || (run?.state === 'cancelled' && !settings.cancelOnStop));
  const known = new Set(record && attemptsOf(record).map(({ jobId }) => jobId));
  for (const job of jobs) {
    if (job === jobs.at(-1) && (admitted || (letGo && record?.intent))) continue;
    if (!known.has(job.id)) yield `unowned: no task knows job ${job.id}`;
    else if (job.endedAt > run.endedAt && !letGo) yield `unowned: job ${job.id} ran on after its run had ended`;
  }
}

function* falseSuccesses({ jobs, record, run, specs }) {
  if (run?.taskStates?.[record?.task] !== 'succeeded' || record.attempt?.startedBy) return;
  const last = jobs.at(-1);
  const waits = specs.every(({ settings }) => settings.wait);
  if (!last || last.id !== record.attempt?.jobId) yield 'false success: not by the latest job';
  else if (waits && (last.state !== 'succeeded' || last.endedAt > record.attempt.endedAt)) {
    yield `false success: job ${last.id} had not succeeded`;
  }
}

/** An attempt's deadline runs from its send, which a job that arrived late is younger than. */
const SEND_SECONDS = 50;

function* wrongCancels({ jobs, asked, specs }) {
  for (const { id, state, startedAt, endedAt, hitByStrayCancel } of jobs) {
    const timedOut = endedAt - startedAt >= (least(specs, 'timeoutSeconds') - SEND_SECONDS) * SECOND;
    const stopped = specs.some(({ settings }) => settings.cancelOnStop) && before(asked, endedAt, 'stop') > 0;
    if (state === 'cancelled' && !timedOut && !stopped && !hitByStrayCancel)
      yield `cancelled: nobody stopped job ${id}`;
  }
}

function* earlyJobs({ jobs: [first], upstream, specs }) {
  if (!first || specs.some(({ settings }) => settings.triggerRule !== 'all_success')) return;
  for (const jobs of upstream.filter((each) => each.length > 0)) {
    if (!jobs.some(({ state, endedAt }) => state === 'succeeded' && endedAt <= first.startedAt))
      yield `early: job ${first.id} ran before its upstream`;
  }
}

function* wrongRuns({ runs }, alerts) {
  for (const { dag, logicalDate, state, taskStates = {} } of runs) {
    const good = Object.values(taskStates).every((each) => each === 'succeeded' || each === 'skipped');
    if (state === 'succeeded' && !good) yield `false success: run ${dag} ${logicalDate}`;
    if (state === 'failed' && !alerts.some((alert) => alert.dag === dag && alert.logicalDate === logicalDate)) {
      yield `silent: run ${dag} ${logicalDate} failed with no alert`;
    }
  }
}

/** What must hold of backfills at any moment, however a write was interrupted. */
export function* brokenBackfills({ backfills, backfillLocks, outcomes, runs }) {
  for (const { dag, id } of backfillLocks) {
    if (!backfills.some((each) => each.id === id)) yield `backfill: the lock of ${dag} names none`;
  }
  for (const { dag, id, state, cursor, plan, active, counts, maxActiveRuns } of backfills) {
    const isActive = state === 'running' || state === 'paused';
    const rows = outcomes.filter((row) => row.id === id);
    const positions = [...rows, ...active].map(({ position }) => position).sort((a, b) => a - b);
    const open = runs.filter((run) => run.backfill?.id === id && run.state === 'running');
    const problems = {
      'it and its lock disagree': isActive !== backfillLocks.some((lock) => lock.id === id && lock.held),
      'a date is lost or taken twice':
        positions.length !== cursor.position || positions.some((at, index) => at !== index),
      'its counts are not its dates': Object.entries(counts).some(
        ([outcome, count]) => rows.filter((row) => row.state === outcome).length !== count,
      ),
      'its open runs are not its active dates': open.length !== active.length,
      'it is over maxActiveRuns': open.length > maxActiveRuns,
      'it ended before its dates': !isActive && rows.length !== (state === 'cancelled' ? cursor.position : plan.total),
    };
    for (const [problem, found] of Object.entries(problems)) if (found) yield `backfill: ${problem} (${dag})`;
  }
}
