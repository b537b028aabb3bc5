import { templateRules } from '../../connectors/template-rules.js';
import type { MappingSpec, TaskSpec } from '../../model/dag/manifest.js';
import { mappingOf } from '../../model/dag/manifest.js';
import { checkRequiredParams, resolveParams } from '../../model/dag/params.js';
import { within } from '../../model/errors.js';
import type { RenderedTasks, RenderRequest } from '../../model/format/api.js';
import { jsonBytes } from '../../model/json.js';
import type { TemplateRules } from '../../model/template/dialect.js';
import { fillForEach } from '../../model/template/list.js';
import { previewOptions } from '../../model/template/template.js';
import { allUses } from '../../model/template/uses.js';
import type { TemplateValues } from '../../model/template/values.js';
import { asText } from '../../model/template/values.js';
import { findInstant } from '../../store/periods.js';
import { standingOf } from './templates.js';
import { readVars } from './vars.js';
import type { VendorContext } from './vendors.js';

/** Lambda's reply holds 6 MB, and a dag's options can come to 20. */
const PAGE_BYTES = 1_000_000;

/** Fills the tasks' templates as a new run of that date would, or a rerun if it has one. It calls no vendor and writes nothing. */
export async function renderTasks(
  context: Omit<VendorContext, 'signal'>,
  request: RenderRequest,
): Promise<RenderedTasks> {
  const dag = context.deployment.requireDag(request.dag);
  const params = checkRequiredParams(dag, resolveParams(dag, request.params));
  const specs = dag.tasks.slice(request.from);
  const uses = allUses(specs.flatMap((spec) => [spec.uses, mappingOf(dag, spec)?.uses ?? {}]));
  const run = {
    dagId: dag.id,
    runId: request.runId,
    ...(await findInstant(context.table, dag, request.logicalDate)).calendar,
    logicalDate: Date.parse(request.logicalDate),
    ...(await standingOf(context, dag, request, uses)),
    vars: await readVars(context, uses.vars),
  };
  const tasks: RenderedTasks['tasks'] = {};
  let bytes = 0;
  for (const [index, spec] of specs.entries()) {
    if (bytes > PAGE_BYTES) return { tasks, next: request.from + index };
    const rules = templateRules((await context.connector(spec.connector)) ?? {});
    const values = { ...run, taskId: spec.id, params: { ...params, ...spec.params } };
    tasks[spec.id] = within(`Dag "${dag.id}", task "${spec.id}"`, () =>
      renderTask(spec, mappingOf(dag, spec), rules, values),
    );
    bytes += jsonBytes(tasks[spec.id]);
  }
  return { tasks };
}

const ITEMS_SHOWN = 3;

function renderTask(
  spec: TaskSpec,
  mapping: MappingSpec | undefined,
  rules: TemplateRules,
  values: Omit<TemplateValues, 'tasks'>,
): RenderedTasks['tasks'][string] {
  const conditions = [...(mapping?.conditions ?? []), ...(spec.conditions ?? [])];
  const task = {
    options: previewOptions(spec.options, rules, values),
    when: conditions.map(({ when }) => when).join(' and ') || undefined,
  };
  if (!mapping) return task;
  const needsRun = mapping.uses.tasks.length > 0 || mapping.uses.event;
  if (needsRun) return { ...task, forEach: asText(mapping.list) };
  const list = fillForEach(mapping.list, { ...values, tasks: {} });
  const items = list
    .slice(0, ITEMS_SHOWN)
    .map((item, index) => previewOptions(spec.options, rules, { ...values, item, index }));
  return { ...task, forEach: { count: list.length }, items };
}
