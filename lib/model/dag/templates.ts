import * as z from 'zod';
import { Refusal } from '../errors.js';
import { type JsonObject, jsonBytes, own } from '../json.js';
import { LIMITS, USUAL_ACTIVE_ITEMS } from '../limits.js';
import { parseOrRefuse } from '../parsing.js';
import type { TemplateScope } from '../template/check.js';
import { checkTemplates } from '../template/check.js';
import { checkCondition } from '../template/condition.js';
import { checkForEach } from '../template/list.js';
import { bracedIn, isReference } from '../template/syntax.js';
import { allUses } from '../template/uses.js';
import type { FlatDag } from './flatten.js';
import type { GraphNode } from './graph.js';
import { groupOf, isInGroup } from './ids.js';
import type { Dag, MappingSpec, TaskSpec } from './manifest.js';
import { checkParamValues, paramsSchema } from './params.js';
import type { Task } from './task.js';

export type DagScope = Pick<Dag, 'id' | 'timeZone' | 'params' | 'startOn'>;

/** One task among the others of its dag. */
interface TaskPlace {
  dag: DagScope;
  flat: FlatDag;
  specs: readonly GraphNode[];
  spec: GraphNode;
  upstream: readonly string[];
}

/** Checks a task's templates and its own params, and gives what is deployed of them. */
export function checkTaskTemplates(place: TaskPlace): Pick<TaskSpec, 'uses' | 'params' | 'conditions'> {
  const { id } = place.spec;
  const task = place.flat.tasks[id];
  const scope = scopeOf(place, id);
  const uses = checkTemplates(task?.options ?? {}, task?.templateRules ?? {}, scope);
  const conditions = conditionsOf(place).filter(({ isBeforeList }) => !isBeforeList);
  return {
    uses: allUses([uses, ...conditions.map((each) => each.uses)]),
    ...(scope.taskParams && { params: scope.taskParams }),
    ...(conditions.length > 0 && { conditions: conditions.map(({ condition }) => condition) }),
  };
}

/** For the first task of a mapping. */
export function checkMapping(place: TaskPlace, id: string): MappingSpec {
  const { forEach, maxActiveItems = USUAL_ACTIVE_ITEMS } = place.flat.groups.get(id) ?? place.flat.tasks[id] ?? {};
  const { list, uses } = checkForEach(forEach, { ...scopeOf(place, id), hasItem: false });
  const conditions = conditionsOf(place).filter(({ isBeforeList }) => isBeforeList);
  return {
    list,
    maxActiveItems: parseOrRefuse(
      z.int().min(1).max(LIMITS.activeItems),
      maxActiveItems,
      'InvalidDag',
      'maxActiveItems',
    ),
    conditions: conditions.map(({ condition }) => condition),
    uses: allUses([uses, ...conditions.map((each) => each.uses)]),
  };
}

/** The scope of the templates that are written on the task itself, or on one of its groups. */
function scopeOf({ dag, flat, specs, spec, upstream }: TaskPlace, writtenOn: string): TemplateScope {
  const task = own(flat.tasks, writtenOn);
  const { mapping } = spec;
  return {
    dagId: dag.id,
    taskId: spec.id,
    group: groupOf(writtenOn),
    timeZone: dag.timeZone,
    params: dag.params,
    taskParams: task?.params === undefined ? undefined : checkedParams(task),
    taskIds: specs.map(({ id }) => id),
    upstream,
    mapped: specs.flatMap((other) => (other.mapping && other.mapping !== mapping ? other.id : [])),
    hasItem: mapping !== undefined && (writtenOn === mapping || isInGroup(writtenOn, mapping)),
    hasEvent: dag.startOn !== undefined,
    files: task?.files,
  };
}

/**
 * The `when` of each of the task's groups, and its own. One that is the same for all of a mapping is read before the
 * list, which may exist only if it holds.
 */
function conditionsOf(place: TaskPlace) {
  const { flat, spec } = place;
  const groups = [...flat.groups].filter(([id]) => isInGroup(spec.id, id)).reverse();
  return [...groups, [spec.id, flat.tasks[spec.id]] as const].flatMap(([id, options]) => {
    if (options?.when === undefined) return [];
    const { condition, uses } = checkCondition(options.when, scopeOf(place, id));
    return { condition, uses, isBeforeList: spec.mapping !== undefined && !isInGroup(id, spec.mapping) && !uses.item };
  });
}

function checkedParams(task: Task) {
  const params = parseOrRefuse(paramsSchema, task.params, 'InvalidDag', 'params');
  if (jsonBytes(params) > LIMITS.paramsBytes) {
    throw new Refusal('LimitExceeded', `Its params are over the limit of ${LIMITS.paramsBytes} bytes.`);
  }
  checkDeclaredParams(params, [task]);
  return params;
}

/** A param is sent as it is, so the only braces that it may hold are those which a reader's vendor fills. */
export function checkDeclaredParams(params: JsonObject, readers: readonly Task[]): void {
  checkParamValues(params);
  const isTemplate = (inner: string) => !readers.some((task) => isReference(inner, task?.templateRules?.references));
  for (const [name, value] of Object.entries(params)) {
    if (!bracedIn(value).some(isTemplate)) continue;
    throw new Refusal(
      'InvalidTemplate',
      `params.${name} holds a template, but a param is sent as it is. Write the template where the param is read. For an optional date, declare the param as null and write {{ params.${name} | default(ds) }}.`,
    );
  }
}
