import { isDeepStrictEqual } from 'node:util';
import { instant, ticksOfRange } from '../calendar.js';
import { CHECKED } from '../checked.js';
import { dagIn, specIn } from '../dags.js';
import { isGood, isOver, momentsDuring } from '../history.js';
import { runsForTick, runsOfTick } from '../periods.js';
import { endOf, wasCutShort } from '../requests.js';
import { isBackfillCancelAskedFor } from './stops.js';

const isActive = (record) => record?.state === 'running' || record?.state === 'paused';

/** A backfill gives each of its dates one turn, as `reprocess` says, ends as they did, and is whole after every write. */
export function* backfills(history) {
  const all = [...history.backfills.values()];
  for (const backfill of all) {
    yield CHECKED;
    const { record } = backfill.writes[0];
    const problems =
      backfill.request && !backfill.request.input.dryRun
        ? [...wrongDates(history, backfill), ...torn(history, backfill)]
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
      undefined: request.input.dryRun,
      AlreadyRunningBackfill: all.some(wasInTheWay),
      UnknownDag: dags.includes(undefined),
      UnknownTask: dags.some((dag) => request.input.skip?.some((id) => !dag?.tasks[id])),
      InvalidDate: dags.some((dag) => dag && ticksOfRange(dag, request.input, request.at).length === 0),
      ParamsDiffer: request.input.reprocess !== 'none' && history.runs.some((run) => hadOwnParams(run, request, at)),
      InvalidInput: dags.some((dag) => !dag?.schedule || isRefused(dag, request.input)),
    };
    if (!reasons[error]) yield `lost: the backfill of ${request.dag}`;
  }
}

/** Whether the run had other params than some version's defaults, to which the backfill would reset them. */
function hadOwnParams(run, { dag, at: askedAt }, answeredAt) {
  const defaults = run.history.apps.map((app) => dagIn(app, dag)?.params ?? {});
  const differs = (record) => record && defaults.some((params) => !isDeepStrictEqual(params, record.params));
  return run.dag === dag && run.recordsDuring(askedAt, answeredAt).some(differs);
}

function isRefused({ tasks }, { skip = [], backwards }) {
  const left = Object.keys(tasks).filter((id) => !skip.includes(id));
  return left.length === 0 || (backwards && left.some((id) => tasks[id].dependsOnPast));
}

/** The dag as it was when the backfill was created, and its ticks in their turns. One more may have passed meanwhile. */
export function planOf({ request, writes: [{ record, by, at }] }) {
  const dag = dagIn(by.version, record.dag);
  const [fewest, most] = [by.at, at].map((now) => ticksOfRange(dag, request.input, now));
  const ticks = record.plan.total === most.length ? most : fewest;
  return { dag, ticks: request.input.backwards ? ticks.toReversed() : ticks };
}

function* wrongTurn(history, { request, writes }, dag, tick, position) {
  const { reprocess = 'none' } = request.input;
  const isTaken = (found) =>
    !found ||
    (isOver(found.state) &&
      isDeepStrictEqual(found.params, { ...dag.params, ...request.input.params }) &&
      (reprocess === 'completed' || (reprocess === 'failed' && found.state !== 'succeeded')));
  const turn = writes.find(({ record }) => record.cursor.position > position);
  if (!turn) return yield `it did not run ${instant(tick)}`;
  const moments = momentsDuring(history, turn.by.at, turn.at).filter(({ index }) => index <= turn.index);
  const run = history.run(dag.id, turn.record.active.find((each) => each.position === position)?.logicalDate);
  const start = run.starts.find((each) => each.request === request && each.index === turn.index);
  if (start) {
    const isRepeat = reprocess === 'completed' && !start.before && run.time === tick;
    const isIts = (moment) => moment.index < turn.index && runsForTick(history, dag, tick, moment).includes(run);
    if (!isRepeat && !moments.some(isIts)) yield `${run.date} is not one of its dates`;
    if (!isTaken(start.before)) yield `it ran ${run.date}, which it should have skipped`;
  } else {
    const hadTurn = ({ starts }) => starts.some((each) => each.request === request && each.index <= turn.index);
    const isSpared = (found, moment) => !isTaken(found.at(moment)) || (reprocess === 'failed' && hadTurn(found));
    if (!moments.some((moment) => runsOfTick(history, dag, tick, moment).some((found) => isSpared(found, moment))))
      return yield `it did not run ${instant(tick)}`;
  }
  const row = outcomesOf(history, turn.record.id).find(({ record }) => record.position === position);
  const close = start && run.writes.find(({ index, record }) => index > start.index && isOver(record.state));
  if (row?.record.state !== (start ? close?.record.state : 'skipped'))
    yield `its outcome for ${instant(tick)} is not that run's`;
}

const outcomesOf = ({ writes }, id) => writes.filter(({ kind, record }) => kind === 'outcomes' && record.id === id);

function* wrongDates(history, backfill) {
  const { id, state, cancelling, stoppedAt, cursor } = backfill.writes.at(-1).record;
  const { dag, ticks } = planOf(backfill);
  for (const [position, tick] of ticks.slice(0, cancelling || stoppedAt ? cursor.position : undefined).entries()) {
    yield* wrongTurn(history, backfill, dag, tick, position);
  }
  yield* wrongStop(history, backfill);
  if (cursor.position > ticks.length) yield 'it has more dates than its range';
  const rows = outcomesOf(history, id);
  const failed = rows.some(({ record }) => record.state === 'failed' || record.state === 'cancelled');
  const expected = cancelling ? 'cancelled' : failed ? 'failed' : 'succeeded';
  if (state !== expected) yield `it ended ${state}, and should have ended ${expected}`;
}

/** It takes no more dates exactly when a task with `dependsOnPast` has not succeeded in one of them. */
function* wrongStop(history, { writes }) {
  for (const [place, write] of writes.entries()) {
    const { record, before, by, index } = write;
    if (before?.stoppedAt && record.cursor.position > before.cursor.position)
      yield 'it took a date after it had stopped';
    if (place === 0 || before.stoppedAt || record.cancelling) continue;
    const run = history.runs.find((each) => each.writes.some((own) => own.index === index && isOver(own.record.state)));
    const isBroken = (id) =>
      specIn(by.version, record.dag, id)?.dependsOnPast &&
      !run.startAt(write).skips(run.task(id)) &&
      !isGood(run.task(id).shown(write));
    const mustStop = Boolean(run?.at(write).graph.some(({ id }) => isBroken(id)));
    if (mustStop !== Boolean(record.stoppedAt))
      yield mustStop ? `it went on after ${run.id}` : 'it stopped with no cause';
  }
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
