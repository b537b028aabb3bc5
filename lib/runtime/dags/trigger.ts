import * as z from 'zod';
import { defineConnector, type Submitted } from '../../connectors/connector.js';
import { TRIGGER_DAG } from '../../model/dag/kinds.js';
import { triggerDagSchema } from '../../model/dag/other-dags.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import { type Origin, originSchema, type RunKey } from '../../model/format/records.js';
import { dispatchLine, runLine } from '../../model/job/lines.js';
import type { JsonObject } from '../../model/json.js';
import { calendarOf } from '../../model/run/calendar.js';
import { startedRun } from '../../model/run/run.js';
import { isOver } from '../../model/run/states.js';
import { statusOfTriggered } from '../../model/run/triggered.js';
import { findLogicalDate } from '../../store/run-dates.js';
import { getRun } from '../../store/runs.js';
import { untilCommitted } from '../../store/table.js';
import type { WakingContext } from '../context.js';
import type { WokenConnector } from '../job/vendors.js';
import { admit, readSlots } from '../run/slots.js';
import { markStopping } from '../run/stop.js';

interface Request extends RunKey {
  params?: JsonObject;
  rerun: boolean;
  origin: Origin;
}

/** The run ends only after its tasks' own cancels, of which the longest is given 20 minutes. */
const CANCEL_SECONDS = 30 * 60;

const options = triggerDagSchema.extend({ origin: originSchema, rerun: z.boolean() });

/**
 * The connector whose vendor is Relatch's own table, so that the job rule gives `triggerDag` its retries, timeout and
 * cancel. The attempt's key is the id of the run's start, which is why a resend starts nothing twice.
 */
export function triggerConnector(context: WakingContext): WokenConnector {
  const { table, deployment } = context;
  const connector = defineConnector<z.output<typeof options>, Request>({
    name: TRIGGER_DAG,
    options,
    cancelSeconds: CANCEL_SECONDS,
    async prepare({ dag, date, runParams: params, rerun, origin }) {
      const known = deployment.requireDag(dag);
      const logicalDate = date === undefined ? origin.logicalDate : await findLogicalDate(table, known, date);
      return { kind: 'ready', request: { dag, logicalDate, params, rerun, origin } };
    },
    async submit(request, { key }) {
      try {
        return await untilCommitted(() => start(context, request, key));
      } catch (error) {
        if (error instanceof Refusal) return { kind: 'rejected', error: errorInfo(error) };
        throw error;
      }
    },
    status: async ({ request }) => statusOfTriggered(await getRun(table, request)),
    async cancel({ request }) {
      await untilCommitted(async () => {
        const run = await getRun(table, request);
        return !run || run.stop || isOver(run.state) ? 'nothing to stop' : markStopping(context, run);
      });
      await context.wake([dispatchLine(request)]);
    },
  });
  return { ...connector, lineOf: (request) => runLine(request as Request) };
}

/** Queues the run, which the control function then launches. Undefined after a lost race. */
async function start(context: WakingContext, request: Request, key: string): Promise<Submitted | undefined> {
  const { logicalDate, params, rerun, origin } = request;
  const job = { id: `${request.dag} ${logicalDate}`, output: { dag: request.dag, logicalDate } };
  const existing = await getRun(context.table, request);
  const isStarted = existing?.start.id === key || existing?.earlierStarts?.includes(key) === true;
  if (!isStarted) {
    const dag = context.deployment.requireDag(request.dag);
    const mine = { id: key, by: 'trigger' as const, at: context.now(), origin };
    const started = startedRun(dag, logicalDate, existing, { params, rerun }, mine, calendarOf(dag, logicalDate));
    const isOpen = existing !== undefined && !isOver(existing.state);
    if (existing?.stop || (rerun && isOpen)) {
      const message = `The run of "${dag.id}" for ${logicalDate} must end before it can be started again.`;
      return { kind: 'busy', action: 'wait', error: { name: 'RunInProgress', message } };
    }
    if (isOpen || (existing?.state === 'succeeded' && !rerun))
      return { kind: 'started', job: { ...job, attached: true } };
    if (!(await admit(context, dag, await readSlots(context, dag), started, existing))) return undefined;
  }
  await context.wake([dispatchLine(request)]);
  return { kind: 'started', job, existing: isStarted };
}
