import { Refusal } from '../errors.js';
import { jsonBytes } from '../json.js';
import { LIMITS } from '../limits.js';
import { parseOrRefuse } from '../parsing.js';
import { checkTemplates } from '../template/check.js';
import { checkCondition } from '../template/condition.js';
import { hasTemplate } from '../template/syntax.js';
import type { Dag, TaskSpec } from './manifest.js';
import { checkParamValues, paramsSchema } from './params.js';
import type { Task } from './task.js';

/** Checks a task's templates and its own params, and gives what is deployed of them. */
export function checkTaskTemplates(
  { id: dagId, timeZone, params }: Pick<Dag, 'id' | 'timeZone' | 'params'>,
  taskId: string,
  task: Task | undefined,
  upstream: readonly string[],
): Pick<TaskSpec, 'uses' | 'params' | 'when' | 'warnings'> {
  const taskParams = task?.params === undefined ? undefined : checkedParams(task.params);
  const scope = { dagId, taskId, timeZone, params, taskParams, upstream, files: task?.files };
  const { warnings, vars, tasks } = checkTemplates(task?.options ?? {}, task?.templateRules ?? {}, scope);
  const condition = task?.when === undefined ? undefined : checkCondition(task.when, scope);
  return {
    uses: {
      vars: [...new Set(vars.concat(condition?.vars ?? []))],
      tasks: [...new Set(tasks.concat(condition?.tasks ?? []))],
    },
    ...(taskParams && { params: taskParams }),
    ...(condition && { when: condition.when }),
    ...(warnings.length > 0 && { warnings }),
  };
}

function checkedParams(given: unknown) {
  const params = parseOrRefuse(paramsSchema, given, 'InvalidDag', 'params');
  checkParamValues(params);
  if (jsonBytes(params) > LIMITS.paramsBytes) {
    throw new Refusal('LimitExceeded', `Its params are over the limit of ${LIMITS.paramsBytes} bytes.`);
  }
  const templated = Object.keys(params).find((name) => hasTemplate(JSON.stringify(params[name])));
  if (templated === undefined) return params;
  throw new Refusal(
    'InvalidTemplate',
    `params.${templated} holds a template, but a param is sent as it is. Write the template where the param is read.`,
  );
}
