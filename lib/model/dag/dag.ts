import * as z from 'zod';
import { Refusal, within } from '../errors.js';
import type { StartSource } from '../events/sources.js';
import { checkSources, startOnSchema } from '../events/sources.js';
import { ALERT_EVENTS, type AlertEvent, type Destination, USUAL_ALERTS } from '../format/alerts.js';
import type { Json } from '../json.js';
import { textsIn } from '../json.js';
import { LIMITS } from '../limits.js';
import { parseOrRefuse, strictKeys } from '../parsing.js';
import { resolveRange } from '../time/dates.js';
import { schedulerExpressions } from '../time/scheduler-expressions.js';
import { checkTimeZone } from '../time/time.js';
import { notifySchema } from './alerting.js';
import type { DagDefaults } from './defaults.js';
import { flatten, membersSchema } from './flatten.js';
import type { Group, IdsIn, Members } from './group.js';
import type { Dag } from './manifest.js';
import { checkCount, checkName } from './names.js';
import { checkNoneRequired, type Param, splitParams } from './param.js';
import { checkParamsSize, paramsSchema } from './params.js';
import { limitPassedBy } from './size.js';
import { checkTasks } from './specs.js';
import { tagsSchema } from './tags.js';
import type { Task } from './task.js';
import { checkDeclaredParams } from './templates.js';

export interface DagOptions<Id extends string = string> {
  /** The tasks and groups, by id. */
  tasks: Record<Id, Task<NoInfer<Id>> | Group>;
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
   * What else starts it, such as `[s3Object({ bucket })]`. Each upload or event gets one run.
   * @default nothing
   */
  startOn?: readonly StartSource[];
  /**
   * The IANA zone of the schedule, of `ds` and of dates typed without an offset.
   * @default 'UTC'
   */
  timeZone?: string;
  /**
   * The params that a run accepts, each with its default or a `param()`. A value given later must have the default's type.
   * @default none
   */
  params?: Record<string, Json | Param>;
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
  /**
   * How long a run may take from when it begins to run. After that its jobs are cancelled, and it fails as `RunTimedOut`.
   * @default no limit
   */
  timeoutSeconds?: number;
}

const CDK_TOKEN = /[$#]\{Token\[/;

export function tokenRefusal(dag: string): Refusal {
  return new Refusal(
    'InvalidDag',
    `Dag "${dag}" holds a CDK token, whose value is known only at deployment. ` +
      "Pass it in the construct's `vars`, and write {{ vars.NAME }} in the task.",
  );
}

const secondsSchema = z
  .int()
  .min(1)
  .max(366 * 86_400);

const optionsSchema = strictKeys({
  tasks: membersSchema,
  description: z.string().trim().max(LIMITS.descriptionLength).optional(),
  tags: tagsSchema.optional(),
  schedule: z.string().optional(),
  startOn: startOnSchema.optional(),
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
  lateAfterSeconds: secondsSchema.optional(),
  timeoutSeconds: secondsSchema.optional(),
});

/** Defines a dag, and refuses at once anything in it that could not run. */
export function dag<Given extends Members>(
  id: string,
  options: Omit<DagOptions, 'tasks'> & {
    tasks: Given & Record<keyof Given, { after: readonly NoInfer<IdsIn<Given>>[] }>;
  },
): Dag {
  checkName('dag', id);
  const subject = `Dag "${id}"`;
  const { defaults: declared, paramRules } = within(subject, () => splitParams(options?.params));
  const plain = { ...options, params: declared };
  checkSize(subject, plain);
  const given = parseOrRefuse(optionsSchema, plain, 'InvalidDag', subject);
  const flat = flatten(subject, given.tasks);
  if (textsIn(given).some((text) => CDK_TOKEN.test(text))) throw tokenRefusal(id);
  const { schedule, params, maxActiveRuns, catchup, startPaused, description, tags } = given;
  const { alertOn, notify, lateAfterSeconds, timeoutSeconds } = given;
  if (alertOn?.includes('late') && lateAfterSeconds === undefined) {
    throw new Refusal('InvalidDag', `${subject}: alertOn has 'late', so give lateAfterSeconds too.`);
  }
  checkParamsSize(id, params);
  within(subject, () => checkDeclaredParams(params, Object.values(flat.tasks)));
  if (schedule !== undefined) checkNoneRequired(subject, paramRules, 'schedule');
  const timeZone = within(subject, () => checkTimeZone(given.timeZone));
  if (schedule !== undefined) within(subject, () => schedulerExpressions(schedule));
  const startOn = given.startOn?.length ? given.startOn : undefined;
  if (startOn) checkNoneRequired(subject, paramRules, 'startOn');
  checkSources({ id, timeZone }, startOn ?? []);
  return {
    id,
    description,
    tags,
    schedule,
    startOn,
    timeZone,
    params,
    paramRules,
    maxActiveRuns,
    catchup,
    ...scheduleBounds(subject, given, timeZone),
    startPaused,
    alertOn: lateAfterSeconds === undefined ? alertOn : [...new Set([...(alertOn ?? USUAL_ALERTS), 'late' as const])],
    notify,
    lateAfterSeconds,
    timeoutSeconds,
    ...checkTasks({ id, timeZone, params, startOn }, flat, options.defaults),
  };
}

/** Comes before anything else reads the options. `flatten` measures the tasks and the groups. */
function checkSize(subject: string, options: Omit<DagOptions, 'tasks'>): void {
  const { tags, description, ...others } = options;
  if (Array.isArray(tags)) checkCount(subject, 'tags', tags.length, LIMITS.tagsPerDag);
  const limitPassed = limitPassedBy({ ...others, tasks: undefined });
  if (limitPassed) throw new Refusal('LimitExceeded', `${subject}: ${limitPassed}`);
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
