import type { AttemptOf, Connector, PrepareCall } from '../../connectors/connector.js';
import { lasting } from '../../connectors/connector-error.js';
import { END_EVENTS } from '../../connectors/registry.js';
import { templateRules } from '../../connectors/template-rules.js';
import type { TaskSpec } from '../../model/dag/manifest.js';
import { Refusal } from '../../model/errors.js';
import type { JobHandle } from '../../model/format/attempt.js';
import type { PoolSlot } from '../../model/format/pools.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import type { WaitQueue } from '../../model/format/waiting.js';
import { nextAttemptNumber } from '../../model/job/attempts.js';
import { onNoAnswer } from '../../model/job/rule.js';
import { firstSend, followsFailure, onBusy } from '../../model/job/sending.js';
import { attemptTimeoutSeconds } from '../../model/job/sensors.js';
import type { Transition } from '../../model/job/transition.js';
import type { Json, JsonObject } from '../../model/json.js';
import { jsonBytes } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { describeIssues } from '../../model/parsing.js';
import { triggerFrom } from '../../model/run/triggered.js';
import type { TemplateRules } from '../../model/template/dialect.js';
import { awaitResourceLock } from './resource-locks.js';
import type { JobContext, RuntimeConnector } from './vendors.js';
import { askVendor } from './vendors.js';

/** A request adds a little to the options that it is made from. */
const REQUEST_BYTES = LIMITS.taskBytes + 16 * 1024;

interface JobToPrepare {
  run: RunRecord;
  spec: TaskSpec;
  task: TaskRecord;
  /** The free slot that the intent is to take, if the task is in a pool. */
  poolSlot: PoolSlot | undefined;
  values: PrepareCall<unknown>['values'];
  fillOptions(rules: TemplateRules): Promise<JsonObject>;
}

/** Has the connector build the request, and gives the intent to send it, unless other work holds the job's resource. */
export async function prepareJob(context: JobContext, job: JobToPrepare): Promise<Transition> {
  const { run, spec, task, poolSlot } = job;
  const { credentials } = spec.settings;
  const target = {
    key: context.uuid(),
    generation: task.tryId.generation,
    connector: spec.connector,
    credentials,
    secretId: credentials && context.secrets.idOf(credentials),
    timeoutSeconds: attemptTimeoutSeconds(task, context.now()),
    since: context.now(),
  };
  const asked = await askVendor(context, target, async (connector, call) => {
    const options = await readOptions(job, connector);
    const failed = repairableJob(task, target);
    const repair = failed && (await connector.repair?.(failed, options, call));
    const prepared = repair
      ? { kind: 'ready' as const, request: repair }
      : await connector.prepare(options, { ...call, for: nextAttemptOf(run, task), values: job.values });
    const handle = {
      ...target,
      resourceLock: connector.turn?.(options),
      lagSeconds: connector.turn && connector.lagSeconds,
      queue: endQueueOf(context, connector, prepared.request),
      request: asStored(prepared.request),
    };
    return { prepared, handle, isRepair: Boolean(repair) };
  });
  if ('failure' in asked) return onNoAnswer(task, asked.failure, context.now());

  const { prepared, handle, isRepair } = asked.answer;
  const waitForLock = await awaitResourceLock(context, run, task, handle, prepared);
  if (waitForLock) return waitForLock;
  if (prepared.kind !== 'ready') return onBusy(task, handle, prepared, context.now());
  return firstSend(task, { ...handle, poolSlot }, isRepair, context.uuid(), context.now());
}

async function readOptions({ run, spec, task, fillOptions }: JobToPrepare, connector: Connector): Promise<unknown> {
  const options = await fillOptions(templateRules(connector));
  const parsed = connector.options.safeParse(
    spec.kind.is === 'other_dag' ? { ...options, ...triggerFrom(run, task) } : options,
  );
  if (parsed.success) return parsed.data;
  throw lasting('InvalidOptions', `With its templates filled in, ${describeIssues(parsed.error)}`);
}

function nextAttemptOf({ dag, runId, logicalDate }: RunRecord, task: TaskRecord): AttemptOf {
  return { dag, task: task.task, runId, logicalDate, attempt: nextAttemptNumber(task) };
}

/** The queue in which the task hears of its job's end, if a webhook, an event or another run will tell of it. */
function endQueueOf({ deployment }: JobContext, connector: RuntimeConnector, request: unknown): WaitQueue | undefined {
  const { name, vendor = name, webhook } = connector;
  const event = END_EVENTS.find(({ connectors }) => connectors.includes(name));
  if (webhook && deployment.webhooks) return { kind: 'job', name: vendor, task: webhook.subjectOf?.(request) };
  return event ? { kind: 'job', name: event.source } : connector.waitQueueOf?.(request);
}

/** The failed job that this attempt may repair in place of starting a new one. */
function repairableJob(task: TaskRecord, { connector, credentials, secretId }: Omit<JobHandle, 'request'>) {
  const { attempt } = task;
  if (!followsFailure(task) || attempt?.jobId === undefined || attempt.connector !== connector) return undefined;
  // Under another secret, the same id may be a stranger's job.
  if (attempt.credentials !== credentials || (attempt.secretId ?? secretId) !== secretId) return undefined;
  if (attempt.repairRefused) return undefined;
  if (attempt.outcome !== 'failed' && attempt.outcome !== 'cancelled') return undefined;
  return { id: attempt.jobId, request: attempt.request, memo: attempt.memo };
}

/** The first send must see the request as a resend will: as it comes back from the table. */
function asStored(request: unknown): Json {
  if (jsonBytes(request) <= REQUEST_BYTES) return JSON.parse(JSON.stringify(request ?? null));
  throw new Refusal('LimitExceeded', `The task's request is over the limit of ${LIMITS.taskBytes} bytes.`);
}
