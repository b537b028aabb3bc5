import * as z from 'zod';
import { Refusal, within } from '../errors.js';
import { ALERT_EVENTS, type AlertEvent, type Destination, USUAL_ALERTS } from '../format/alerts.js';
import { type JsonObject, jsonBytes, textsIn } from '../json.js';
import { LIMITS } from '../limits.js';
import { parseOrRefuse, strictKeys } from '../parsing.js';
import { resolveRange } from '../time/dates.js';
import { schedulerExpressions } from '../time/scheduler-expressions.js';
import { checkTimeZone } from '../time/time.js';
import { notifySchema } from './alerting.js';
import { applyVendorDefaults, type DagDefaults } from './defaults.js';
import { ancestorsOf, sortGraph } from './graph.js';
import { settingsForKind, tasksReadBy } from './kinds.js';
import type { Dag, TaskSpec } from './manifest.js';
import { checkParamsSize, paramsSchema } from './params.js';
import { limitPassedBy } from './size.js';
import { tagsSchema } from './tags.js';
import { settingsSchema, type Task, type TaskDefaults } from './task.js';
import { checkDeclaredParams, checkTaskTemplates } from './templates.js';

export interface DagOptions<Id extends string = string> {
  /** The tasks, by id. */
  tasks: Record<Id, Task<NoInfer<Id>>>;
  /**
   * What the dag is for, as `relatch dags` and the web page show it.
   * @default none
   */
  description?: string;
  /**
   * Words by which `relatch runs --tag` and the web page find it.
   * @default none
   */
  tags?: readonly string[];
  /**
   * Five-field cron, a preset such as `@daily`, or EventBridge's `cron(...)`.
   * @default none: the dag runs only when started by hand
   */
  schedule?: string;
  /**
   * The IANA zone of the schedule, of `ds` and of dates typed without an offset.
   * @default 'UTC'
   */
  timeZone?: string;
  /**
   * The params that a run accepts, each with its default. A value given later must have the default's type.
   * @default none
   */
  params?: JsonObject;
  /**
   * Options for every task that does not set its own. Under a vendor's name, such as `snowflake`, they are for that
   * vendor's tasks, and may be the vendor's own.
   * @default none
   */
  defaults?: DagDefaults;
  /**
   * How many runs may be active at once; further ones queue. A backfill's runs are counted apart.
   * @default 1
   */
  maxActiveRuns?: number;
  /**
   * Run every missed tick since `startDate`, not just the latest.
   * @default false
   */
  catchup?: boolean;
  /**
   * No tick before this is scheduled. Backfills and starts by hand may go further back.
   * @default the first deployment
   */
  startDate?: string | Date;
  /**
   * No tick after this is scheduled; a bare date includes its whole day. Backfills and starts by hand may go further.
   * @default none
   */
  endDate?: string | Date;
  /**
   * Hold the schedule from the first deployment until `resume`.
   * @default the construct's `startPaused`
   */
  startPaused?: boolean;
  /**
   * What sends an alert, to the topic and to `notify`.
   * @default ['run_failed']
   */
  alertOn?: readonly AlertEvent[];
  /**
   * Where its alerts go besides the topic, such as `[slack(), pagerDuty()]`.
   * @default the construct's `notify`
   */
  notify?: readonly Destination[];
  /**
   * A run that has not ended this long after its tick, or after a start by hand, sends a `late` alert.
   * @default none is
   */
  lateAfterSeconds?: number;
}

const NAME = new RegExp(`^[A-Za-z0-9][\\w-]{0,${LIMITS.nameLength - 1}}$`);

const CDK_TOKEN = /[$#]\{Token\[/;

export function tokenRefusal(dag: string): Refusal {
  return new Refusal(
    'InvalidDag',
    `Dag "${dag}" holds a CDK token, whose value is known only at deployment. ` +
      "Pass it in the construct's `vars`, and write {{ vars.NAME }} in the task.",
  );
}

const optionsSchema = strictKeys({
  tasks: z.custom<Record<string, unknown>>(
    (tasks) => typeof tasks === 'object' && tasks !== null && !Array.isArray(tasks),
    'give an object of tasks by id, such as { load: airbyteSync(...) }',
  ),
  description: z.string().trim().max(LIMITS.descriptionLength).optional(),
  tags: tagsSchema.optional(),
  schedule: z.string().optional(),
  timeZone: z.string().default('UTC'),
  params: paramsSchema.default({}),
  defaults: z.unknown().optional(),
  maxActiveRuns: z.int().min(1).max(LIMITS.activeRuns).default(1),
  catchup: z.boolean().default(false),
  startDate: z.union([z.string(), z.date()]).optional(),
  endDate: z.union([z.string(), z.date()]).optional(),
  startPaused: z.boolean().optional(),
  alertOn: z.array(z.enum(ALERT_EVENTS), `give a list of any of ${ALERT_EVENTS.join(', ')}`).optional(),
  notify: notifySchema.optional(),
  lateAfterSeconds: z
    .int()
    .min(1)
    .max(366 * 86_400)
    .optional(),
});

/** Defines a dag, and refuses at once anything in it that could not run. */
export function dag<Id extends string>(id: string, options: DagOptions<Id>): Dag {
  checkName('dag', id);
  const subject = `Dag "${id}"`;
  checkSize(subject, options);
  const given = parseOrRefuse(optionsSchema, options, 'InvalidDag', subject);
  if (textsIn(given).some((text) => CDK_TOKEN.test(text))) throw tokenRefusal(id);
  const { schedule, params, maxActiveRuns, catchup, startPaused, description, tags } = given;
  const { alertOn, notify, lateAfterSeconds } = given;
  if (alertOn?.includes('late') && lateAfterSeconds === undefined) {
    throw new Refusal('InvalidDag', `${subject}: alertOn has 'late', so give lateAfterSeconds too.`);
  }
  checkParamsSize(id, params);
  within(subject, () => checkDeclaredParams(params, Object.values(options.tasks)));
  const timeZone = within(subject, () => checkTimeZone(given.timeZone));
  if (schedule !== undefined) within(subject, () => schedulerExpressions(schedule));
  return {
    id,
    description,
    tags,
    schedule,
    timeZone,
    params,
    maxActiveRuns,
    catchup,
    ...scheduleBounds(subject, given, timeZone),
    startPaused,
    alertOn: lateAfterSeconds === undefined ? alertOn : [...new Set([...(alertOn ?? USUAL_ALERTS), 'late' as const])],
    notify,
    lateAfterSeconds,
    tasks: checkTasks({ id, timeZone, params }, ...applyVendorDefaults(subject, options.tasks, options.defaults)),
  };
}

/** Comes before anything else reads the options. A task's factory has already measured the task's own. */
function checkSize(subject: string, options: DagOptions | undefined): void {
  const { tasks, tags, description, ...others } = options ?? {};
  const taskEntries = Object.entries(tasks ?? {});
  checkCount(subject, 'tasks', taskEntries.length, LIMITS.tasksPerDag);
  if (Array.isArray(tags)) checkCount(subject, 'tags', tags.length, LIMITS.tagsPerDag);
  const refuseIf = (who: string, limitPassed: string | undefined) => {
    if (limitPassed) throw new Refusal('LimitExceeded', `${who}: ${limitPassed}`);
  };
  refuseIf(subject, limitPassedBy(others));
  for (const [id, task] of taskEntries) {
    refuseIf(`${subject}, task "${id}"`, isTask(task) ? task.limitPassed : limitPassedBy(task));
  }
}

function isTask(task: Task | undefined): boolean {
  return typeof task?.connector === 'string';
}

function scheduleBounds(subject: string, given: Pick<DagOptions, 'startDate' | 'endDate'>, timeZone: string) {
  const read = (option: 'startDate' | 'endDate', end: 'from' | 'to') => {
    const date = given[option];
    if (typeof date !== 'string') return date?.getTime();
    return within(`${subject}, ${option}`, () => resolveRange(date, date, timeZone)[end]);
  };
  const [startDate, endDate] = [read('startDate', 'from'), read('endDate', 'to')];
  if (startDate === undefined || endDate === undefined || startDate <= endDate) return { startDate, endDate };
  throw new Refusal('InvalidDag', `${subject} has its endDate before its startDate, so no tick would ever run.`);
}

function checkName(kind: string, name: string): void {
  if (typeof name === 'string' && NAME.test(name)) return;
  throw new Refusal(
    'InvalidDag',
    `"${name}" cannot name a ${kind}. Use up to ${LIMITS.nameLength} letters, digits, "_" and "-", starting with a letter or digit.`,
  );
}

function checkCount(subject: string, what: string, count: number, limit: number): void {
  if (count > limit) throw new Refusal('LimitExceeded', `${subject} has ${count} ${what}; the limit is ${limit}.`);
}

function checkTasks(dag: Pick<Dag, 'id' | 'timeZone' | 'params'>, tasks: Record<string, Task>, defaults: TaskDefaults) {
  const subject = `Dag "${dag.id}"`;
  const ids = Object.keys(tasks);
  if (ids.length === 0) throw new Refusal('InvalidDag', `${subject} has no tasks. Add at least one to \`tasks\`.`);
  const about = (id: string) => `${subject}, task "${id}"`;
  const specs = Object.entries(tasks).map(([id, task]) => within(about(id), () => specOf(id, task, defaults, ids)));
  checkCount(subject, 'dependencies', specs.flatMap(({ after }) => after).length, LIMITS.edgesPerDag);
  checkRenames(subject, specs);

  const order = sortGraph(specs);
  if ('cycle' in order) {
    const cycle = order.cycle.join(' after ');
    throw new Refusal('InvalidDag', `${subject} has a cycle: ${cycle}. Remove one of these from its \`after\`.`);
  }
  const ancestors = ancestorsOf(order.sorted);
  return order.sorted.map((spec) =>
    within(about(spec.id), (): TaskSpec => {
      const settings = settingsForKind(spec, specs);
      const upstream = [...(ancestors.get(spec.id) ?? [])];
      const { uses, ...checked } = checkTaskTemplates(dag, spec.id, tasks[spec.id], upstream);
      const read = [...new Set([...uses.tasks, ...tasksReadBy(spec.kind)])];
      return { ...spec, ...checked, settings, uses: { ...uses, tasks: read } };
    }),
  );
}

type UncheckedSpec = Omit<TaskSpec, 'uses'>;

function specOf(id: string, task: Task, defaults: TaskDefaults, ids: string[]): UncheckedSpec {
  checkName('task', id);
  if (!isTask(task)) {
    throw new Refusal('InvalidDag', 'This is not a task. Make it with a function such as airbyteSync({ ... }).');
  }
  if (task.problem) {
    const files = Object.entries(task.files ?? {}).map(([option, path]) => `. Its ${option} is from ${path}`);
    throw new Refusal('InvalidDag', task.problem + files.join(''));
  }
  checkCount('It', 'bytes of SQL and other options', jsonBytes(task.options), LIMITS.taskBytes);
  const after = parseOrRefuse(z.array(z.string(), 'give a list of task ids'), task.after, 'InvalidDag', 'after');
  const unknown = after.find((upstream) => !ids.includes(upstream));
  if (unknown !== undefined) {
    throw new Refusal('InvalidDag', `It follows "${unknown}", which is not a task. The tasks are ${ids.join(', ')}.`);
  }
  const settings = parseOrRefuse(
    settingsSchema,
    { ...task.fallbacks, ...defaults, ...task.settings },
    'InvalidDag',
    'Bad option',
  );
  const { triggerRule } = task.settings;
  if ((triggerRule === 'one_failed' || triggerRule === 'all_failed') && after.length === 0) {
    throw new Refusal(
      'InvalidDag',
      `With triggerRule '${triggerRule}' it needs tasks in \`after\`, or it could never run.`,
    );
  }
  return {
    id,
    after: [...new Set(after)],
    connector: task.connector,
    kind: task.kind ?? { is: 'job' },
    ...(task.renamedFrom !== undefined && { renamedFrom: formerIds(task.renamedFrom) }),
    settings: { ...settings, credentials: task.vendor && (settings.credentials ?? task.vendor) },
    options: task.options,
    grants: task.grants,
    values: task.values,
    ...(task.home && { home: task.home }),
    ...(task.secrets?.length && { secrets: task.secrets }),
  };
}

function formerIds(given: unknown): string[] {
  const schema = z.union([z.string(), z.array(z.string())], 'give a task id or a list of them');
  const ids = [parseOrRefuse(schema, given, 'InvalidDag', 'renamedFrom')].flat();
  for (const id of ids) within('renamedFrom', () => checkName('task', id));
  return [...new Set(ids)];
}

/** A stored record must have one heir at most. */
function checkRenames(subject: string, specs: UncheckedSpec[]): void {
  const heirs = new Map(specs.map(({ id }) => [id, id]));
  for (const { id, renamedFrom = [] } of specs) {
    for (const former of renamedFrom) {
      const heir = heirs.get(former);
      if (heir !== undefined) {
        const clash = heir === former ? 'which is still a task' : `and so is "${heir}"`;
        throw new Refusal(
          'InvalidDag',
          `${subject}, task "${id}": It is renamed from "${former}", ${clash}. Only one task can have that record.`,
        );
      }
      heirs.set(former, id);
    }
  }
}
