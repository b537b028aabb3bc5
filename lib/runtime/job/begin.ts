import { isItem } from '../../model/dag/ids.js';
import { mappingOf } from '../../model/dag/manifest.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { withoutDefinition } from '../../model/job/rule.js';
import { watching } from '../../model/job/sending.js';
import { sensorStateOf } from '../../model/job/sensors.js';
import type { Transition } from '../../model/job/transition.js';
import { idSeenBy } from '../../model/run/nodes.js';
import { specFor } from '../../model/run/ready.js';
import type { TemplateRules } from '../../model/template/dialect.js';
import { renderOptions } from '../../model/template/template.js';
import { getTaskHistory } from '../../store/task-history.js';
import { getTask } from '../../store/tasks.js';
import { expandList } from './expand.js';
import { findPoolSlot } from './pools.js';
import { prepareJob } from './prepare.js';
import { applyConditions, templateValues } from './templates.js';
import { readVars } from './vars.js';
import type { JobContext } from './vendors.js';

/** For a task that is ready and has no job. It checks the task's condition and its pool, and then goes by its kind. */
export async function beginAttempt(
  context: JobContext,
  run: RunRecord,
  ready: TaskRecord,
  launchedAt: number,
): Promise<Transition> {
  const dag = context.deployment.dag(run.dag);
  const spec = specFor(run, dag, ready.task);
  if (!dag || !spec) return withoutDefinition(ready, launchedAt, context.now());
  const given = { dag, spec, run, task: ready };
  const mapping = mappingOf(dag, spec);
  if (mapping && !isItem(ready.task)) return { task: await expandList(context, given, mapping) };
  if (spec.conditions && !ready.conditionMet) return { task: await applyConditions(context, given) };

  // A deployment may have come since the task was launched. All of an attempt is from one version of the dag.
  const { settings, kind } = spec;
  const cleared = { ...ready, conditionMet: true, settings };
  const pool = await findPoolSlot(context, run, cleared, launchedAt);
  if ('transition' in pool) return pool.transition;

  const [history, values] = await Promise.all([
    settings.pollSeconds === undefined ? getTaskHistory(context.table, ready) : undefined,
    templateValues(context, given).catch((error: unknown) =>
      error instanceof Refusal ? error : Promise.reject(error),
    ),
  ]);
  if (values instanceof Refusal) return { task: { ...ready, state: 'failed', error: errorInfo(values) } };
  const sensor = kind.is === 'sensor' ? sensorStateOf(ready, spec.options, context.now()) : ready.sensor;
  const task = { ...cleared, durations: history?.seconds ?? [], expectsWake: history?.woken, sensor };
  const fillOptions = async (rules: TemplateRules = {}) =>
    renderOptions(spec.options, rules, { ...values, vars: await readVars(context, spec.uses.vars) });

  if (kind.is === 'nothing') return { task: { ...task, state: 'succeeded' } };
  if (kind.is === 'watch') {
    return watching(
      task,
      await getTask(context.table, { ...run, task: idSeenBy(run, task.task, kind.jobOf) }),
      context.now(),
    );
  }
  if (kind.is === 'sensor' && kind.looksAt === 's3') {
    return (await import('./s3.js')).checkS3(context, task, fillOptions);
  }
  if (kind.is === 'other_dag' && !kind.triggers) {
    return (await import('../dags/wait.js')).checkAwaitedDag(context, task, fillOptions);
  }
  return prepareJob(context, { run, spec, task, poolSlot: pool.poolSlot, values, fillOptions });
}
