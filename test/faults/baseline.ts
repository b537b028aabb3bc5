import { randomUUID } from 'node:crypto';
import { templateRules } from '../../lib/connectors/template-rules.js';
import { liveJob, withJob, withOutcome } from '../../lib/model/job/attempts.js';
import { TIME_LIMITS } from '../../lib/model/job/time-limits.js';
import { isOver } from '../../lib/model/run/states.js';
import { renderOptions } from '../../lib/model/template/template.js';
import { jobContext } from '../../lib/runtime/aws/job.js';
import { askVendor } from '../../lib/runtime/job/vendors.js';
import { ignoreConflict } from '../../lib/store/conflicts.js';
import { getRun } from '../../lib/store/runs.js';
import { getTask, saveTask } from '../../lib/store/tasks.js';

// A job function for comparison only. With a stored id it reconnects; with none it submits, and then stores the id.
// It has Relatch's connectors, table and state machines, and lacks the intent.

const wired = jobContext();

export async function handler({ state, caller }) {
  const context = { ...wired, signal: AbortSignal.timeout(TIME_LIMITS.vendorCalls) };
  const [run, task] = [await getRun(context.table, state), await getTask(context.table, state)];
  if (!task.launch || task.execution !== caller.arn)
    return { ...state, next: 'advance', queues: [], result: {}, hasFailed: false };

  const spec = context.deployment.dag(run.dag).tasks.find(({ id }) => id === state.task);
  const { answer } = liveJob(task) ? await poll(context, task) : await submit(context, run, task, spec);
  if (answer)
    await saveTask(context.table, isOver(answer.state) ? { ...answer, launch: undefined } : answer, task).catch(
      ignoreConflict,
    );
  return { ...state, next: 'wait', waitSeconds: answer ? 0 : spec.settings.pollSeconds };
}

function poll(context, task) {
  const { jobId: id, request } = task.attempt;
  return askVendor(context, task.attempt, async (connector, call) => {
    const { state, error } = await connector.status({ id, request }, call);
    return state === 'active' ? undefined : withOutcome(task, state, error, context.now());
  });
}

function submit(context, run, task, spec) {
  const { credentials, timeoutSeconds } = spec.settings;
  const { connector: name } = spec;
  const address = {
    key: randomUUID(),
    generation: 0,
    connector: name,
    credentials,
    timeoutSeconds,
    since: context.now(),
  };
  const logicalDate = Date.parse(run.logicalDate);
  const dates = { timeZone: 'UTC', logicalDate, intervalStart: logicalDate };
  const values = { dagId: task.dag, taskId: task.task, ...dates, params: {}, vars: {}, tasks: {} };
  return askVendor(context, address, async (connector, call) => {
    const options = connector.options.parse(renderOptions(spec.options, templateRules(connector), values));
    const failed = task.attempt && { id: task.attempt.jobId, request: task.attempt.request };
    const repair = failed && (await connector.repair?.(failed, options, call));
    const { kind, request } = repair ? { kind: 'ready', request: repair } : await connector.prepare(options, call);
    const { job: named, kind: reply } =
      kind === 'ready' ? await connector.submit(request, { ...call, resend: false }) : {};
    const [job] = reply === 'accepted' ? await connector.find(request, call) : [named];
    if (!job || reply === 'busy') return undefined;
    return withJob(task, { ...address, request }, job, 'submitted', context.now());
  });
}
