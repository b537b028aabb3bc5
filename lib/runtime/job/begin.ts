import { lasting } from '../../connectors/connector-error.js';
import { type Dag, type TaskSpec, WAIT_FOR_JOB } from '../../model/dag/manifest.js';
import { Refusal } from '../../model/errors.js';
import type { RunRecord, TaskRecord } from '../../model/format/records.js';
import { type Move, onNoAnswer } from '../../model/job/rule.js';
import { firstSend, followsFailure, onBusy, watching } from '../../model/job/sending.js';
import { type Json, jsonBytes } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { describeIssues } from '../../model/parsing.js';
import { generationOf } from '../../model/run/run.js';
import { renderOptions, type TemplateValues } from '../../model/template/template.js';
import { timetable } from '../../model/time/timetable.js';
import { getDurations, getTask, getTasks } from '../../store/tasks.js';
import { claimedByAnother, freeTurn } from './intents.js';
import { askVendor, type JobContext } from './vendors.js';

/** A request adds a little to the options that it is made from. */
const REQUEST_BYTES = LIMITS.taskBytes + 16 * 1024;

/** Works out the task's next attempt, up to the intent. Nothing is sent before that is stored. */
export async function beginAttempt(
  context: JobContext,
  dag: Dag,
  spec: TaskSpec,
  run: RunRecord,
  entered: TaskRecord,
): Promise<Move> {
  const { table } = context;
  const { credentials, timeoutSeconds, pollSeconds } = entered.settings;
  const [durations, values] = await Promise.all([
    pollSeconds === undefined ? getDurations(table, entered) : [],
    templateValues(context, dag, spec, run),
  ]);
  const task = { ...entered, durations };
  if (spec.connector === WAIT_FOR_JOB) {
    return watching(task, await getTask(table, { ...run, task: String(spec.options.task) }), context.now());
  }

  const { generation } = task;
  const target = {
    key: context.uuid(),
    generation,
    connector: spec.connector,
    credentials,
    timeoutSeconds,
    since: context.now(),
  };
  const asked = await askVendor(context, target, async (connector, call) => {
    const parsed = connector.options.safeParse(renderOptions(spec.options, spec.sqlFields, values));
    if (!parsed.success)
      throw lasting('InvalidOptions', `With its templates filled in, ${describeIssues(parsed.error)}`);
    const failed = repairable(task, spec);
    const repair = failed && (await connector.repair?.(failed, parsed.data, call));
    const prepared = repair ? { kind: 'ready' as const, request: repair } : await connector.prepare(parsed.data, call);
    return {
      prepared,
      request: storable(prepared.request),
      repair: Boolean(repair),
      turn: connector.turn?.(parsed.data),
    };
  });
  if ('failure' in asked) return onNoAnswer(task, asked.failure, context.now());

  const { prepared, request, repair, turn } = asked.answer;
  const address = { ...target, turn, request };
  // The turn is read after the vendor and before the claim. A job that another task had started by then is thus
  // either claimed or covered by that task's turn.
  if (turn !== undefined && !(await freeTurn(context, turn))) {
    const error = { name: 'ConnectionBusy', message: `Another task is submitting to ${turn}.` };
    return onBusy(task, address, { action: 'wait', error }, context.now());
  }
  if (prepared.kind === 'ready') return firstSend(task, address, repair, context.uuid(), context.now());
  const anothers = prepared.job && (await claimedByAnother(context, address, prepared.job));
  return onBusy(task, address, anothers ? { ...prepared, action: 'wait' } : prepared, context.now());
}

function repairable(task: TaskRecord, spec: TaskSpec) {
  const { attempt } = task;
  if (!followsFailure(task) || attempt?.jobId === undefined || attempt.connector !== spec.connector) return undefined;
  // Under another secret, the same id may be a stranger's job.
  if (attempt.repairRefused || attempt.credentials !== spec.settings.credentials) return undefined;
  if (attempt.outcome !== 'failed' && attempt.outcome !== 'cancelled') return undefined;
  return { id: attempt.jobId, request: attempt.request, memo: attempt.memo };
}

/** The first send must see the request as a resend will: as it comes back from the table. */
function storable(request: unknown): Json {
  if (jsonBytes(request) <= REQUEST_BYTES) return JSON.parse(JSON.stringify(request ?? null));
  throw new Refusal('LimitExceeded', `The task's request is over the limit of ${LIMITS.taskBytes} bytes.`);
}

async function templateValues(context: JobContext, dag: Dag, spec: TaskSpec, run: RunRecord): Promise<TemplateValues> {
  const logicalDate = Date.parse(run.logicalDate);
  const upstream = (await getTasks(context.table, run, spec.uses.tasks)).flatMap((task) => {
    if (!task || task.generation < generationOf(run, task.task)) return [];
    const jobId = task.attempt?.generation === task.generation ? task.attempt.jobId : undefined;
    return [[task.task, { jobId, output: task.output }] as const];
  });
  const vars = spec.uses.vars.flatMap((name) => {
    const value = context.vars(name);
    return value === undefined ? [] : [[name, value] as const];
  });
  const previousTick =
    dag.schedule === undefined ? undefined : timetable(dag.schedule, dag.timeZone).previous(logicalDate);
  return {
    dagId: dag.id,
    taskId: spec.id,
    timeZone: dag.timeZone,
    logicalDate,
    intervalStart: previousTick ?? logicalDate,
    params: { ...dag.params, ...run.params },
    vars: Object.fromEntries(vars),
    tasks: Object.fromEntries(upstream),
  };
}
