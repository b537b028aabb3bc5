import * as z from 'zod';
import { RUN_CODE } from '../../connectors/code/options.js';
import { type AttemptOf, type Connector, defineConnector, type JobStatus } from '../../connectors/connector.js';
import { lasting } from '../../connectors/connector-error.js';
import { RUN_PYTHON, RUN_PYTHON_ON_LAMBDA } from '../../connectors/programs/options.js';
import { templateRules } from '../../connectors/template-rules.js';
import { groupOf, nodeIdOf, resolveId } from '../../model/dag/ids.js';
import type { Dag } from '../../model/dag/manifest.js';
import { findSpec, mappingOf } from '../../model/dag/manifest.js';
import { madeUpOutput, type OutputRead, outputReads } from '../../model/template/made-up-output.js';
import { SECOND } from '../../model/time/time.js';
import { getTask } from '../../store/tasks.js';
import type { VendorContext } from './vendors.js';

// `relatch --local --stand-ins`. A pretended job has no state but its start time, which is in the task's record. So it
// outlives the command that started it, as a real one does, and one stand-in serves every connector, a user's too.

type Wiring = Omit<VendorContext, 'signal'>;

const REALLY_RUN: string[] = [RUN_CODE, RUN_PYTHON, RUN_PYTHON_ON_LAMBDA];
const JOB_TIME = 3 * SECOND;

const CANCELLED: JobStatus = {
  state: 'cancelled',
  error: { name: 'JobCancelled', message: 'The stand-in job was cancelled.' },
};

/** The job function's context with no vendor and no secret behind it. The user's own code still runs. */
export function withStandIns(real: Wiring): Wiring {
  const { deployment } = real;
  return {
    ...real,
    deployment: {
      ...deployment,
      dag(id) {
        const dag = deployment.dag(id);
        return dag && polledEverySecond(dag);
      },
      requireDag: (id) => polledEverySecond(deployment.requireDag(id)),
    },
    secrets: { idOf: real.secrets.idOf, get: async () => '{}' },
    async connector(name) {
      const connector = await real.connector(name);
      return connector && !REALLY_RUN.includes(name) ? standInFor(connector, real) : connector;
    },
  };
}

function polledEverySecond(dag: Dag): Dag {
  return { ...dag, tasks: dag.tasks.map((task) => ({ ...task, settings: { ...task.settings, pollSeconds: 1 } })) };
}

/** It fills in and checks a task's options as the real connector does, and sends nothing. */
function standInFor(connector: Connector, context: Wiring): Connector {
  const { name, options, sqlFields, sqlDialect, commandFields, scriptFields, references, escapeValue, sampleOutput } =
    connector;
  return defineConnector<unknown, { options: unknown; for: AttemptOf }, unknown>({
    name,
    options,
    sqlFields,
    sqlDialect,
    commandFields,
    scriptFields,
    references,
    escapeValue,
    credentials: z.unknown(),
    async prepare(filled, call) {
      if (!call.for) throw lasting('InvalidOptions', 'A stand-in job must be run for a task.');
      return { kind: 'ready', request: { options: filled, for: call.for } };
    },
    submit: async (_, { key, resend }) => ({
      kind: 'started',
      job: { id: `stand-in-${key.slice(0, 8)}` },
      existing: resend,
    }),
    async status({ request }, { since, now }) {
      if (now() < since + JOB_TIME) {
        // With no vendor to remember a cancel, the task's own record of having asked for one stands for it.
        return (await getTask(context.table, request.for))?.cancel ? CANCELLED : { state: 'active' };
      }
      const output = madeUpOutput(sampleOutput, await readsOf(context, request.for), request.for.logicalDate);
      return { state: 'succeeded', output, endedAt: since + JOB_TIME };
    },
    cancel: async () => {},
  });
}

/** What the dag's other tasks read of this job's output, directly or through a task that waits for the job. */
async function readsOf({ deployment, connector }: Wiring, attempt: AttemptOf): Promise<OutputRead[]> {
  const [dag, task] = [deployment.requireDag(attempt.dag), nodeIdOf(attempt.task)];
  const watchers = dag.tasks.filter(({ kind }) => kind.is === 'watch' && kind.jobOf === task);
  const makers = [task, ...watchers.map(({ id }) => id)];
  const reads: OutputRead[] = [];
  for (const reader of dag.tasks) {
    const rules = templateRules((await connector(reader.connector)) ?? {});
    const idOf = (name: string) => resolveId(name, groupOf(reader.id), (id) => findSpec(dag, id) !== undefined);
    reads.push(...outputReads(reader, mappingOf(dag, reader), rules, (name) => makers.includes(idOf(name) ?? '')));
  }
  return reads;
}
