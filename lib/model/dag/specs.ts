import * as z from 'zod';
import { Refusal, within } from '../errors.js';
import { jsonBytes, own } from '../json.js';
import { LIMITS } from '../limits.js';
import { parseOrRefuse } from '../parsing.js';
import { countEach } from '../summaries.js';
import { allUses } from '../template/uses.js';
import { applyVendorDefaults } from './defaults.js';
import type { FlatDag } from './flatten.js';
import { ancestorsOf, sortGraph } from './graph.js';
import { groupOf, resolveId } from './ids.js';
import { settingsForKind, tasksReadBy } from './kinds.js';
import type { Dag, MappingSpec, TaskSpec } from './manifest.js';
import { withMappings } from './mappings.js';
import { checkCount, checkName } from './names.js';
import { settingsSchema, type Task, type TaskDefaults } from './task.js';
import { checkMapping, checkTaskTemplates, type DagScope } from './templates.js';

// From tasks as their factories made them to the checked form in which they are deployed.

type UncheckedSpec = Omit<TaskSpec, 'uses'>;

export function checkTasks(dag: DagScope, given: FlatDag, dagDefaults: unknown): Pick<Dag, 'tasks' | 'mappings'> {
  const subject = `Dag "${dag.id}"`;
  const [tasks, defaults] = applyVendorDefaults(subject, given.tasks, dagDefaults);
  const flat = { ...given, tasks };
  if (Object.keys(tasks).length === 0) {
    throw new Refusal('InvalidDag', `${subject} has no tasks. Add at least one to \`tasks\`.`);
  }
  const about = (id: string) => `${subject}, ${flat.groups.has(id) ? 'group' : 'task'} "${id}"`;
  const made = Object.entries(tasks).map(([id, task]) => within(about(id), () => specOf(id, task, defaults)));
  const specs = withFormerIds(subject, withMappings(made, flat, about));
  checkCount(subject, 'dependencies', specs.flatMap(({ after }) => after).length, LIMITS.edgesPerDag);

  const order = sortGraph(specs);
  if ('cycle' in order) {
    const cycle = order.cycle.join(' after ');
    const whole = specs.find(({ id, mapping }) => mapping && mapping !== id && order.cycle.includes(id))?.mapping;
    const why = whole
      ? ` The mapped group "${whole}" begins only when all that its tasks follow outside it has ended.`
      : '';
    throw new Refusal('InvalidDag', `${subject} has a cycle: ${cycle}.${why} Remove one of these from its \`after\`.`);
  }
  const ancestors = ancestorsOf(order.sorted);
  const mappings = new Map<string, MappingSpec>();
  const checked = order.sorted.map((spec): TaskSpec => {
    const place = { dag, flat, specs, spec, upstream: [...(ancestors.get(spec.id) ?? [])] };
    const { mapping } = spec;
    if (mapping && !mappings.has(mapping))
      mappings.set(
        mapping,
        within(about(mapping), () => checkMapping(place, mapping)),
      );
    return within(about(spec.id), () => {
      const { uses, ...templated } = checkTaskTemplates(place);
      const settings = settingsForKind(spec, specs);
      return { ...spec, ...templated, settings, uses: allUses([uses, { tasks: tasksReadBy(spec.kind) }]) };
    });
  });
  return { tasks: checked, ...(mappings.size > 0 && { mappings: Object.fromEntries(mappings) }) };
}

function specOf(id: string, task: Task, defaults: TaskDefaults): UncheckedSpec {
  if (task.problem) {
    const files = Object.entries(task.files ?? {}).map(([option, path]) => `. Its ${option} is from ${path}`);
    throw new Refusal('InvalidDag', task.problem + files.join(''));
  }
  checkCount('It', 'bytes of SQL and other options', jsonBytes(task.options), LIMITS.taskBytes);
  const settings = parseOrRefuse(
    settingsSchema,
    { ...task.fallbacks, ...defaults, ...task.settings },
    'InvalidDag',
    'Bad option',
  );
  const { after, kind = { is: 'job' } } = task;
  const { triggerRule } = task.settings;
  if ((triggerRule === 'one_failed' || triggerRule === 'all_failed') && after.length === 0) {
    throw new Refusal(
      'InvalidDag',
      `With triggerRule '${triggerRule}' it needs tasks in \`after\`, or it could never run.`,
    );
  }
  const fullId = (name: string) => resolveId(name, groupOf(id), (each) => after.includes(each)) ?? name;
  return {
    id,
    after: [...after],
    connector: task.connector,
    kind: kind.is === 'watch' ? { ...kind, jobOf: fullId(kind.jobOf) } : kind,
    ...(task.renamedFrom !== undefined && { renamedFrom: formerNames(task.renamedFrom) }),
    settings: { ...settings, credentials: task.vendor && (settings.credentials ?? task.vendor) },
    options: task.options,
    grants: task.grants,
    values: task.values,
    ...(task.home && { home: task.home }),
    ...(task.secrets?.length && { secrets: task.secrets }),
  };
}

function formerNames(given: unknown): string[] {
  const schema = z.union([z.string(), z.array(z.string())], 'give a task id or a list of them');
  const ids = [parseOrRefuse(schema, given, 'InvalidDag', 'renamedFrom')].flat();
  for (const name of ids.flatMap((id) => id.split('.'))) within('renamedFrom', () => checkName('task', name));
  return [...new Set(ids)];
}

/**
 * Gives each `renamedFrom` as full ids. In a group, a name may be a sibling's short one, or the full id from which the
 * task was moved there. It counts as both, as far as no other task has that id or names it.
 */
function withFormerIds(subject: string, specs: UncheckedSpec[]): UncheckedSpec[] {
  const heirs = new Map(specs.map(({ id }) => [id, id]));
  const namings = countEach(specs.flatMap(({ id, renamedFrom = [] }) => [id, ...renamedFrom]));
  return specs.map((spec) => {
    const group = groupOf(spec.id);
    const renamedFrom = spec.renamedFrom?.flatMap((name) => {
      if (group === undefined) return name;
      const meanings = [`${group}.${name}`, ...(own(namings, name) === 1 || name.includes('.') ? [name] : [])];
      return meanings.length > 1 ? meanings.filter((id) => id !== spec.id) : meanings;
    });
    for (const former of renamedFrom ?? []) {
      const heir = heirs.get(former);
      if (heir !== undefined) {
        const clash = heir === former ? 'which is still a task' : `and so is "${heir}"`;
        throw new Refusal(
          'InvalidDag',
          `${subject}, task "${spec.id}": It is renamed from "${former}", ${clash}. Only one task can have that record.`,
        );
      }
      heirs.set(former, spec.id);
    }
    return renamedFrom ? { ...spec, renamedFrom } : spec;
  });
}
