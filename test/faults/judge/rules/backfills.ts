import { instant, ticksBetween } from '../calendar.js';
import { dagIn } from '../dags.js';
import { isOver } from '../history.js';
import { endOf, wasCutShort } from '../requests.js';
import { isBackfillCancelAskedFor } from './stops.js';

const isActive = (record) => record?.state === 'running' || record?.state === 'paused';
const datesOf = (dag, { from, to }) => ticksBetween(dag, Date.parse(from), Date.parse(to)).map(instant);

/** A backfill gives each of its dates one turn, as `reprocess` says, ends as they did, and is whole after every write. */
export function* backfills(history) {
  const all = [...history.backfills.values()];
  for (const backfill of all) {
    const { record, by } = backfill.writes[0];
    const problems = backfill.request
      ? [
          ...wrongDates(history, backfill, datesOf(dagIn(by.version, record.dag), backfill.request.input)),
          ...torn(history, backfill),
        ]
      : ['nobody asked for it'];
    for (const problem of problems) yield `backfill: ${problem} (${record.dag})`;
    const cancel = backfill.writes.find((write) => write.record.cancelling);
    if (cancel && !isBackfillCancelAskedFor(history, cancel))
      yield `unasked: the backfill of ${record.dag} was cancelled`;
  }
  for (const request of history.asked.filter(({ what }) => what === 'backfill')) {
    if (all.some((each) => each.request === request) || wasCutShort(history, request)) continue;
    const { error, at } = endOf(history, request);
    const dags = history.apps.map((app) => dagIn(app, request.dag));
    const wasInTheWay = ({ writes }) =>
      writes[0].record.dag === request.dag &&
      writes[0].at <= at &&
      writes.every((each) => isActive(each.record) || each.at >= request.at);
    const reasons = {
      AlreadyRunningBackfill: all.some(wasInTheWay),
      UnknownDag: dags.includes(undefined),
      UnknownTask: dags.some((dag) => request.input.skip?.some((id) => !dag?.tasks[id])),
      InvalidDate: dags.some((dag) => datesOf(dag, request.input).length === 0),
    };
    if (!reasons[error]) yield `lost: the backfill of ${request.dag}`;
  }
}

function* wrongDates(history, { request, writes }, dates) {
  const { dag, id, state, cancelling, cursor } = writes.at(-1).record;
  const { reprocess = 'none' } = request.input;
  const isTaken = (found) =>
    !found ||
    (isOver(found.state) && (reprocess === 'completed' || (reprocess === 'failed' && found.state !== 'succeeded')));
  const rows = history.writes.filter(({ kind, record }) => kind === 'outcomes' && record.id === id);
  for (const [position, date] of dates.slice(0, cancelling ? cursor.position : undefined).entries()) {
    const run = history.run(dag, date);
    const start = run.starts.find((each) => each.request === request);
    const row = rows.find(({ record }) => record.position === position);
    const close = start && run.writes.find(({ index, record }) => index > start.index && isOver(record.state));
    if (start && !isTaken(start.before)) yield `it ran ${date}, which it should have skipped`;
    if (!start && (!row || run.recordsDuring(row.by.at, row.at).every(isTaken))) yield `it did not run ${date}`;
    else if (row?.record.state !== (start ? close?.record.state : 'skipped'))
      yield `its outcome for ${date} is not that run's`;
  }
  for (const run of history.runs) {
    if (!dates.includes(run.date) && run.starts.some((each) => each.request === request))
      yield `${run.date} is not one of its dates`;
  }
  const failed = rows.some(({ record }) => record.state === 'failed' || record.state === 'cancelled');
  const expected = cancelling ? 'cancelled' : failed ? 'failed' : 'succeeded';
  if (state !== expected) yield `it ended ${state}, and should have ended ${expected}`;
}

function* torn(history, { writes }) {
  const { dag, id } = writes[0].record;
  const isPart = ({ kind, record }) =>
    record?.dag === dag && ['backfills', 'backfillLocks', 'outcomes', 'runs'].includes(kind);
  const parts = history.writes.filter(isPart);
  for (const moment of parts.filter(({ index, record }) => index >= writes[0].index || record.id === id)) {
    const upTo = (kind) =>
      parts.filter((each) => each.kind === kind && each.index <= moment.index).map(({ record }) => record);
    const record = upTo('backfills').findLast((each) => each.id === id);
    const lock = upTo('backfillLocks').at(-1);
    if (isActive(record) !== Boolean(lock?.id === id && lock.held)) yield 'it and its lock disagree';
    if (!record) continue;
    const rows = upTo('outcomes').filter((row) => row.id === id);
    const positions = [...rows, ...record.active].map(({ position }) => position).sort((a, b) => a - b);
    if (positions.length !== record.cursor.position || positions.some((at, index) => at !== index))
      yield 'a date is lost or taken twice';
    if (
      Object.entries(record.counts).some(([state, count]) => rows.filter((row) => row.state === state).length !== count)
    )
      yield 'its counts are not its dates';
    const open = history.runs
      .map((run) => run.at(moment))
      .filter((run) => run?.backfill?.id === id && run.state === 'running');
    if (open.length !== record.active.length) yield 'its open runs are not its active dates';
  }
}
