import * as z from 'zod';
import { defineConnector, type Submitted } from '../../connectors/connector.js';
import { ancestorsOf } from '../../model/dag/graph.js';
import { indexOf, nodeIdOf } from '../../model/dag/ids.js';
import { TRIGGER_DAG } from '../../model/dag/kinds.js';
import type { Dag } from '../../model/dag/manifest.js';
import { type TriggerDagOptions, triggerDagSchema } from '../../model/dag/other-dags.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import type { RunKey } from '../../model/format/common.js';
import type { Calendar, Origin, RunRecord } from '../../model/format/run-record.js';
import { originSchema } from '../../model/format/run-record.js';
import { dispatchRequest, runEndQueue } from '../../model/job/wait-queues.js';
import type { JsonObject } from '../../model/json.js';
import { calendarOf, type Period, periodAt, periodOfRun } from '../../model/run/calendar.js';
import { isKeyedRunId, keyedRunId } from '../../model/run/ids.js';
import { idSeenBy } from '../../model/run/nodes.js';
import { type NewRun, runOfPeriod, startedRun } from '../../model/run/run.js';
import { isOver } from '../../model/run/states.js';
import {
  beganBefore,
  needsPerson,
  staleRunError,
  statusOfTriggered,
  type Trigger,
  triggeredPeriod,
} from '../../model/run/triggered.js';
import { filledObject } from '../../model/template/object-option.js';
import { resolveDate } from '../../model/time/dates.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { findPeriod } from '../../store/periods.js';
import { findDate } from '../../store/run-dates.js';
import { getRun } from '../../store/runs.js';
import { wasStartedBy } from '../../store/start-targets.js';
import { getTasks, listTasksAndItems } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { WakingContext } from '../context.js';
import type { RuntimeConnector } from '../job/vendors.js';
import { admit, readSlots, withActiveBackfill } from '../run/dag-slots.js';
import { markStopping } from '../run/mark-stopping.js';

interface Request extends RunKey, Trigger {
  logicalDate: string;
  key?: string;
  params?: JsonObject;
  /** What the date stood for when the request was made. Requests of formats 1 and 2 have none. */
  calendar?: Calendar;
  ifSucceeded?: TriggerDagOptions['ifSucceeded'];
}

/** The run ends only after its tasks' own cancels, of which the longest is given 20 minutes. */
const CANCEL_SECONDS = 30 * 60;

const options = triggerDagSchema.extend({
  origin: originSchema,
  rerun: z.boolean(),
  followed: z.string().optional(),
  itemKey: z.string().optional(),
});

/**
 * The connector whose vendor is Relatch's own table, so that the job rule gives `triggerDag` its retries, timeout and
 * cancel. The attempt's key is the id of the run's start, which is why a resend starts nothing twice.
 */
export function triggerConnector(context: WakingContext): RuntimeConnector {
  const { table, deployment } = context;
  const connector = defineConnector<z.output<typeof options>, Request>({
    name: TRIGGER_DAG,
    options,
    cancelSeconds: CANCEL_SECONDS,
    async prepare({ dag, date, key, runParams, itemKey, ...trigger }) {
      const params = filledObject('runParams', runParams);
      const run = await runToTrigger(
        context,
        deployment.requireDag(dag),
        { date, key: key?.toString() ?? itemKey },
        trigger.origin,
      );
      return { kind: 'ready', request: { dag, ...run, params, ...trigger } };
    },
    async submit(request, { key }) {
      try {
        return await retryOnConflict(() => start(context, request, key));
      } catch (error) {
        if (error instanceof Refusal) return { kind: 'rejected', error: errorInfo(error) };
        throw error;
      }
    },
    async status({ request }, { key }) {
      const run = await getRun(table, request);
      return statusOfTriggered(
        run,
        run?.state === 'failed' ? await listTasksAndItems(table, run, needsPerson) : [],
        key,
      );
    },
    async cancel({ request }, { key }) {
      await retryOnConflict(async () => {
        const run = await getRun(table, request);
        if (run && !run.stop && !isOver(run.state)) await markStopping(context, run, key);
      });
      await context.wake([dispatchRequest(request)]);
    },
  });
  return { ...connector, waitQueueOf: (request) => runEndQueue(request as Request) };
}

async function runToTrigger(
  { table, deployment }: WakingContext,
  dag: Dag,
  given: { date?: string; key?: string },
  origin: Origin,
): Promise<NewRun> {
  const withKey = ({ logicalDate, calendar }: Period, key: string) => ({
    logicalDate,
    calendar,
    key,
    runId: keyedRunId(logicalDate, key),
  });
  if (given.date !== undefined) {
    if (given.key !== undefined) return withKey(periodAt(dag, resolveDate(given.date, dag)), given.key);
    const { logicalDate, calendar } = await findDate(table, dag, given.date, 'period');
    return runOfPeriod({ logicalDate, calendar });
  }
  const own = await requireRun(table, origin);
  const wanted = triggeredPeriod(periodOfRun(own, deployment.requireDag(origin.dag)), dag);
  // Runs that share a date would otherwise share the run that they trigger.
  const key = given.key ?? own.key ?? (isKeyedRunId(own.runId) ? own.runId : undefined);
  if (key !== undefined) return withKey(wanted, key);
  // The interval is worked out when the run is made.
  const { run, logicalDate, calendar } = await findPeriod(table, dag, wanted);
  return runOfPeriod({ logicalDate, calendar: run ? calendar : wanted.calendar });
}

/** Queues the run, which the control function then launches. */
async function start(context: WakingContext, request: Request, key: string): Promise<Submitted> {
  const { runId, logicalDate, params, origin } = request;
  const job = { id: `${request.dag} ${runId}`, output: { dag: request.dag, runId, logicalDate } };
  const existing = await getRun(context.table, request);
  const isStarted = existing !== undefined && wasStartedBy(existing, [key]);
  if (!isStarted) {
    const dag = context.deployment.requireDag(request.dag);
    const slots = await withActiveBackfill(context, await readSlots(context, dag));
    const wanted = { logicalDate, calendar: request.calendar ?? calendarOf(dag, logicalDate) };
    const isNewPeriod = !existing && !isKeyedRunId(runId);
    const period = isNewPeriod ? await findPeriod(context.table, dag, wanted, slots.state.move) : wanted;
    // The task prepares its request anew after a wait, and then finds the period's run.
    if (period.logicalDate !== logicalDate) return busy(`${logicalDate} has just been given a run at another time.`);

    const { ifSucceeded = 'fail' } = request;
    const isStale =
      existing && !request.rerun && ifSucceeded !== 'join' && (await missedUpstream(context, existing, origin));
    if (isStale && ifSucceeded === 'fail') return { kind: 'rejected', error: staleRunError(existing) };
    const isOthersSuccess = existing?.state === 'succeeded' && request.followed !== job.id;
    const rerun = request.rerun || (ifSucceeded === 'rerun' && (isStale || isOthersSuccess));

    const mine = { id: key, by: 'trigger' as const, at: context.now(), origin };
    const started = startedRun(dag, { ...period, runId, key: request.key }, existing, { params, rerun }, mine);
    const isOpen = existing !== undefined && !isOver(existing.state);
    if (existing?.stop || (rerun && isOpen)) {
      return busy(`The run of "${dag.id}" for ${runId} must end before it can be started again.`);
    }
    if (isOpen || (existing?.state === 'succeeded' && !rerun))
      return { kind: 'started', job: { ...job, attached: true } };
    await admit(context, dag, slots, started, existing);
  }
  await context.wake([dispatchRequest(request)]);
  return { kind: 'started', job, existing: isStarted };
}

function busy(message: string): Submitted {
  return { kind: 'busy', action: 'wait', error: { name: 'RunInProgress', message } };
}

/** Whether the run began its work before the triggering task's upstream tasks had ended. */
async function missedUpstream({ table }: WakingContext, run: RunRecord, origin: Origin): Promise<boolean> {
  const own = await requireRun(table, origin);
  const ids = [...(ancestorsOf(own.graph).get(nodeIdOf(origin.task)) ?? [])].map((id) =>
    idSeenBy(own, origin.task, id),
  );
  if (ids.length === 0) return false;
  const [tasks, upstream] = await Promise.all([
    listTasksAndItems(table, run, ({ task }) => indexOf(task) === 0),
    getTasks(table, origin, ids),
  ]);
  return beganBefore(
    run,
    tasks,
    upstream.filter((task) => task !== undefined),
  );
}
