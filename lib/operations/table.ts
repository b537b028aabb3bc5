import * as z from 'zod';
import { planBackfill } from '../model/backfill/backfill.js';
import { backfillSummary, listedBackfill } from '../model/backfill/documents.js';
import { backfillSchema } from '../model/format/backfill-record.js';
import { jsonObject, runKeyShape, TASK_STATES } from '../model/format/common.js';
import {
  backfillShape,
  dateInput,
  idInput,
  parseStartInput,
  planInput,
  startShape,
  taskInput,
} from '../model/format/inputs.js';
import type { LogsRequest } from '../model/format/logs.js';
import { logPageSchema, logPageShape } from '../model/format/logs.js';
import { pauseDocumentSchema, startPlanSchema } from '../model/format/plans.js';
import { LIMITS } from '../model/limits.js';
import { requestOf } from '../model/run/documents.js';
import { isOver } from '../model/run/states.js';
import { backfillCommand } from '../runtime/backfill/commands.js';
import { dismissRun } from '../runtime/run/dismiss.js';
import { markTask } from '../runtime/run/mark.js';
import { cancelTask, retryTask } from '../runtime/run/one-task.js';
import { pause, resume } from '../runtime/run/pause.js';
import { previewRetry, previewStart } from '../runtime/run/plan.js';
import { cancelRun } from '../runtime/run/stop.js';
import { getLatestBackfill, listBackfills } from '../store/backfills.js';
import { getPreviousRun, listRuns } from '../store/runs.js';
import { getTask } from '../store/tasks.js';
import { requireBackfill, requireRun, viewBackfill, viewDryRun } from '../store/views.js';
import { askEventsFunction, giveEvent, readKeptEvents } from './events.js';
import { inClient, inFunction, type Operation, requestId, runOperation } from './operation.js';
import { readCredentialChecks, readSite } from './queries/deployment.js';
import { findRuns } from './queries/find-runs.js';
import { readHistory } from './queries/history.js';
import { readItem, readItemsPage } from './queries/items.js';
import { pageBound, readDagSummary, readRunsPage } from './queries/listings.js';
import { readOverview } from './queries/overview.js';
import { findRunOfDate, readNewerPage } from './queries/paging.js';
import { readBackfillCancelPlan, readCancelPlan, readMarkPlan, readTaskCancelPlan } from './queries/plans.js';
import { readPools } from './queries/pools.js';
import { readRendered } from './queries/render.js';
import { readRunWithGraph } from './queries/run-view.js';
import { readWebhooks } from './queries/webhooks.js';
import { planStart, startRun } from './start.js';

// Everything that a person can ask of Relatch: each operation's right, its input and its handler. The client's `call`
// and the page's `call` take these names. To add one, see "Adding an operation" in docs/contributing/architecture.md.

const dag = idInput;
const date = dateInput;
const task = taskInput;
const plan = planInput;
const limit = z.int().min(1).max(1000);
const optionalText = z.string().optional();
const note = z.string().trim().max(LIMITS.noteLength, `the limit is ${LIMITS.noteLength} characters`);
const optionalFlag = z.boolean().optional();
/** Default: the active backfill, else the latest. */
const backfillId = z.string().trim().nullish();

const DEPLOYMENT = {
  deployment: inClient('read', {}, (_, stack) => stack.describe()),
  /** What the page's header shows, and whether the caller has only `grantRead`. */
  site: inClient('read', {}, (_, stack) => readSite(stack)),
  /** Each dag with what in it needs a person. */
  overview: inClient('read', {}, async (_, stack) => {
    const { dags } = await stack.describe();
    return stack.read((table) => readOverview(table, dags, Date.now()));
  }),
  pools: inClient('read', {}, async (_, stack) => {
    const deployment = await stack.describe();
    return stack.read((table) => readPools(table, deployment));
  }),
  /** Each vendor's address, which holds its token. With `rotate`, new ones. */
  webhooks: inClient('operate', { rotate: z.boolean().default(false) }, ({ rotate }, stack) =>
    readWebhooks(stack.aws, rotate),
  ),
  checkCredentials: inClient('operate', {}, (_, stack) => readCredentialChecks(stack)),
  /** Does now what the sweeper would do within five minutes. */
  sweep: inClient('operate', {}, async (_, { aws }) => {
    await aws.invoke('recovery', { op: 'sweep', byPerson: true });
  }),
  /** Whether an execution ended without having finished its work. */
  isDead: inClient('read', { execution: z.string().nullish() }, async ({ execution }, { aws }) => {
    const described = execution ? await aws.describeExecution(execution) : undefined;
    return described !== undefined && described.status !== 'RUNNING' && described.status !== 'SUCCEEDED';
  }),
};

const DAGS = {
  dags: inClient('read', {}, async (_, stack) => {
    const { dags } = await stack.describe();
    return stack.read((table) => Promise.all(dags.map((each) => readDagSummary(table, each, Date.now()))));
  }),
  dag: inClient('read', { dag }, async ({ dag }, stack) => {
    const found = await stack.findDagOrRemoved(dag);
    return stack.read((table) => readDagSummary(table, found, Date.now()));
  }),
  /** Each task's options as a new run would fill them. A template that reads another task stays as it is written. */
  render: inClient('read', { dag, date: startShape.date, params: startShape.params }, readRendered),
  pause: inFunction(
    'operate',
    { dag },
    ({ dag }, context) => pause(context, context.deployment.requireDag(dag)),
    (answer) => pauseDocumentSchema.parse(answer),
  ),
  /** No tick before `from` is started. With `dryRun`, it only counts the runs that would start. */
  resume: inFunction(
    'operate',
    { dag, from: date.optional(), dryRun: optionalFlag },
    ({ dag, ...options }, context) => resume(context, context.deployment.requireDag(dag), options),
    (answer) => pauseDocumentSchema.parse(answer),
  ),
};

const FINDING_RUNS = {
  /** A dag's latest runs, or those before a date or a run. */
  runs: inClient(
    'read',
    { dag, limit: limit.default(25), before: optionalText },
    async ({ dag, limit, before }, stack) => {
      const { timeZone } = await stack.findDagOrRemoved(dag);
      const end = before === undefined ? undefined : pageBound(before, timeZone);
      return stack.read((table) => readRunsPage(table, dag, limit, end));
    },
  ),
  /** The runs of one dag or of all that match a `RunFilter`, the latest start first. */
  findRuns: inClient(
    'read',
    {
      dag: dag.optional(),
      status: z.array(z.string()).optional(),
      tag: optionalText,
      since: optionalText,
      before: optionalText,
      limit: limit.optional(),
    },
    findRuns,
  ),
  newerPage: inClient('read', { dag, limit, before: date }, readNewerPage),
  findDate: inClient('read', { dag, date }, findRunOfDate),
  /** The runs between two logical dates, both included, that are queued or running. */
  unfinishedRuns: inClient('read', { dag, from: z.string(), to: z.string() }, async ({ dag, ...range }, stack) => {
    const runs = await stack.read((table) => listRuns(table, dag, range));
    return runs.filter(({ state }) => !isOver(state));
  }),
};

const ONE_RUN = {
  /** With `requests`, each task also has what it sent. */
  run: inClient('read', { dag, date, requests: optionalFlag }, async ({ requests, ...named }, stack) =>
    stack.readRun(await stack.findRun(named), { requests, wholeOutputs: true, items: true }),
  ),
  /** A page of a mapped task's items, or of those in one state. `next` is the `from` of the page after it. */
  items: inClient(
    'read',
    {
      dag,
      date,
      task,
      state: z.enum(TASK_STATES).optional(),
      from: z.int().min(0).default(0),
      limit: limit.default(50),
    },
    async ({ dag, date, task, ...page }, stack) => {
      const run = await stack.findRun({ dag, date });
      return stack.read((table) => readItemsPage(table, { ...run, task }, page));
    },
  ),
  /** One item, such as `load[3]`. */
  item: inClient('read', { dag, date, task }, async ({ task, ...named }, stack) => {
    const run = await stack.findRun(named);
    return stack.read((table) => readItem(table, { ...run, task }));
  }),
  /** One page of an attempt's lines. */
  logs: inClient('read', { dag, date, task, ...logPageShape }, async ({ dag, date, ...page }, stack) => {
    const request: LogsRequest = { op: 'logs', ...(await stack.findRun({ dag, date })), ...page };
    return logPageSchema.parse(await stack.aws.ask('job', request));
  }),
  /** With the tasks that the run has, and which follows which. The deployed dag may have others. */
  runWithGraph: inClient('read', { dag, date }, readRunWithGraph),
  /** Who did what to a run or, without `date`, to the dag's schedule, backfills and events. Newest first. */
  history: inClient('read', { dag, date: date.optional() }, readHistory),
  /** What one task sent. It can be large, so the page asks for it apart from the run. */
  request: inClient('read', { dag, date, task }, async ({ task, ...named }, stack) => {
    const run = await stack.findRun(named);
    const stored = await stack.read((table) => getTask(table, { ...run, task }));
    return { request: stored ? requestOf(stored) : null };
  }),
  /** The run on which `dependsOnPast` makes this one depend. */
  previousRun: inClient('read', { dag, date }, async (named, stack) => {
    const key = await stack.findRun(named);
    const previous = await stack.read(async (table) => getPreviousRun(table, await requireRun(table, key)));
    return previous && stack.readRun(previous);
  }),

  /** Checks a start, and names its run and its execution. It starts nothing. */
  planStart: inClient('read', { dag, ...startShape, requestId }, (request, stack) => planStart(stack, request)),
  /** Starts or continues a run, and replies once the start has been accepted. */
  startRun: inClient('operate', { dag, ...startShape, requestId }, async (request, stack, options) =>
    startRun(stack, await planStart(stack, request), options),
  ),
  /** Stores a cancel of the run, or of one task. Either ends once its jobs are over. */
  cancel: runOperation({ task: task.optional(), plan, requestId }, ({ task, plan, requestId }, context, run) =>
    task === undefined
      ? cancelRun(context, { ...run, plan, requestId })
      : cancelTask(context, { ...run, task, requestId }, plan),
  ),
  /** Gives one failed task, and those that it kept back, another try. */
  retry: runOperation({ task, plan, requestId }, ({ task, plan, requestId }, context, run) =>
    retryTask(context, context.deployment.requireDag(run.dag), { ...run, task, requestId }, plan),
  ),
  /** With `was`, it is refused if the task is no longer in that state. */
  mark: runOperation(
    { task, state: z.enum(['succeeded', 'failed']), was: optionalText, requestId },
    ({ task, state, was, requestId }, context, run) => markTask(context, { ...run, task, requestId }, state, was),
  ),
  /** Puts a failure aside. With `endedAt`, it is refused if the run has been started again since it ended then. */
  dismiss: runOperation({ note: note.optional(), endedAt: optionalText }, (input, context, run) =>
    dismissRun(context, run, input),
  ),
  /** Gives the run new executions if its own have died. It is no start, so nothing that has failed is repeated. */
  reviveRun: inClient('operate', runKeyShape, async (run, { aws }) => {
    await aws.invoke('recovery', { op: 'revive', ...run });
  }),
};

const EVENTS = {
  /** Takes an event as if its rule had delivered it, and replies with its run. A repeat makes no second one. */
  giveEvent: inClient('operate', { dag, event: jsonObject }, ({ dag, event }, stack, { by }) =>
    giveEvent(stack, dag, event, by),
  ),
  /** The events that could not start a run, oldest first. */
  keptEvents: inClient('read', { dag, limit: limit.default(25), after: optionalText }, ({ dag, limit, after }, stack) =>
    stack.read((table) => readKeptEvents(table, dag, limit, after)),
  ),
  /** A kept event that is refused again stays kept. */
  settleEvent: inClient(
    'operate',
    { dag, id: idInput, action: z.enum(['replay', 'discard']) },
    ({ action, ...event }, stack, { by }) => askEventsFunction(stack, { op: action, ...event, by }),
  ),
};

/** Each says what an action would do. The page shows that, and passes its `digest` to the action as `plan`. */
const PREVIEWS = {
  previewStart: inFunction(
    'read',
    { dag, ...startShape },
    ({ dag, ...request }, context) =>
      previewStart(context, context.deployment.requireDag(dag), parseStartInput(request)),
    (answer) => startPlanSchema.parse(answer),
  ),
  previewRetry: inFunction(
    'read',
    { dag, date, task },
    ({ dag, date, task }, context) => previewRetry(context, context.deployment.requireDag(dag), date, task),
    (answer) => startPlanSchema.parse(answer),
  ),
  previewCancel: inClient('read', { dag, date }, async (named, stack) => {
    const run = await stack.findRun(named);
    return stack.read((table) => readCancelPlan(table, run));
  }),
  previewTaskCancel: inClient('read', { dag, date, task }, async ({ task, ...named }, stack) => {
    const run = await stack.findRun(named);
    return stack.read((table) => readTaskCancelPlan(table, { ...run, task }, Date.now()));
  }),
  previewMark: inClient('read', { dag, date, task }, async ({ task, ...named }, stack) => {
    const run = await stack.findRun(named);
    return stack.read((table) => readMarkPlan(table, { ...run, task }));
  }),
  previewBackfill: inFunction(
    'read',
    backfillShape,
    async (request, { deployment, now }) => planBackfill(deployment.requireDag(request.dag), request, 'planned', now()),
    // The dates are read here, because a long range would not fit the function's answer.
    async (answer, stack, { dag }) => {
      const found = await stack.findDag(dag);
      return stack.read((table) => viewDryRun(table, found, backfillSchema.parse(answer)));
    },
  ),
  previewBackfillCancel: inClient('read', { dag, id: backfillId }, ({ dag, id }, stack) =>
    stack.read(async (table) => readBackfillCancelPlan(table, await requireBackfill(table, dag, id))),
  ),
};

const BACKFILLS = {
  /** All that a dag has had, newest first. */
  backfills: inClient('read', { dag }, async ({ dag }, stack) => {
    await stack.findDagOrRemoved(dag);
    return { backfills: (await stack.read((table) => listBackfills(table, dag))).map(listedBackfill) };
  }),
  /** A backfill with all its dates. */
  backfill: inClient('read', { dag, id: backfillId }, async ({ dag, id }, stack) => {
    await stack.findDagOrRemoved(dag);
    return stack.read(async (table) => viewBackfill(table, await requireBackfill(table, dag, id)));
  }),
  /** The active backfill, else the latest, without its dates. Null if there never was one. */
  backfillSummary: inClient('read', { dag }, async ({ dag }, stack) => {
    await stack.findDagOrRemoved(dag);
    const backfill = await stack.read((table) => getLatestBackfill(table, dag));
    return backfill ? backfillSummary(backfill) : null;
  }),
  createBackfill: inFunction(
    'operate',
    { ...backfillShape, requestId },
    ({ requestId, ...request }, context) => backfillCommand(context, request, requestId),
    (answer) => backfillSummary(backfillSchema.parse(answer)),
  ),
  /** A cancelled backfill ends once its runs have closed. With `id`, it is refused if the dag has a newer backfill. */
  changeBackfill: inFunction(
    'operate',
    { dag, id: backfillId, action: z.enum(['pause', 'resume', 'cancel']) },
    ({ dag, id, action }, context) => backfillCommand(context, { dag, action, id: id ?? undefined }, context.uuid()),
    (answer) => backfillSummary(backfillSchema.parse(answer)),
  ),
};

export const OPERATIONS = { ...DEPLOYMENT, ...DAGS, ...FINDING_RUNS, ...ONE_RUN, ...EVENTS, ...PREVIEWS, ...BACKFILLS };

export type OperationName = keyof typeof OPERATIONS;
export type Input<Name extends OperationName> = z.input<(typeof OPERATIONS)[Name]['input']>;
export type Reply<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]['inClient']>>;

export function isOperationName(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}

/** For a door, which treats all operations alike. */
export function operationNamed(name: OperationName): Operation {
  return OPERATIONS[name];
}
