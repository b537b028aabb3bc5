import { within } from '../errors.js';
import { checkTemplates, type TemplateScope } from './check.js';
import { described, shown, truthOf } from './compare.js';
import { type Expression, invalid } from './expression.js';
import { isUsersValue } from './names.js';
import { soleExpression } from './syntax.js';
import type { Uses } from './uses.js';
import { evaluate, type TemplateValues } from './values.js';

// A task's `when`.

const LONGEST = 1000;
const EXAMPLE = "'{{ tasks.find.output.count | gt(0) }}'";
const STATES = ['succeeded', 'failed', 'skipped', 'upstream_failed', 'cancelled'];

/** A `when`: one template, or true or false as text. `group` is the one in which it is written. */
export interface Condition {
  when: string;
  group?: string;
}

/** Refuses a condition that could never come to true or false, and says what it reads. */
export function checkCondition(given: unknown, scope: TemplateScope): { condition: Condition; uses: Uses } {
  const when = typeof given === 'string' || typeof given === 'boolean' ? String(given).trim() : '';
  if (when.length > LONGEST) throw invalid(`when is over the limit of ${LONGEST} characters`);
  const uses = checkTemplates({ when }, {}, scope);
  if (truthOf(when) === undefined) within('when', () => checkCanBeTrue(expressionOf(when)));
  return { condition: { when, group: scope.group }, uses };
}

/** Undefined if all the conditions hold. Throws a `Refusal` if one comes to neither true nor false. */
export function whyUnmet(conditions: readonly Condition[], values: TemplateValues): string | undefined {
  for (const { when, group } of conditions) {
    const why = whyFalse(when, { ...values, group });
    if (why !== undefined) return why;
  }
  return undefined;
}

function whyFalse(when: string, values: TemplateValues): string | undefined {
  const constant = truthOf(when);
  if (constant !== undefined) return constant ? undefined : 'Its condition is false.';
  return within('when', () => {
    const expression = expressionOf(when);
    const value = evaluate(expression, values);
    const truth = truthOf(value);
    if (truth === undefined) {
      throw invalid(
        `${when} comes to ${described(value)}, which is neither true nor false. Compare it, as with | gt(0)`,
      );
    }
    const tested = shown(evaluate({ ...expression, tests: [] }, values));
    return truth ? undefined : `Its condition, ${when}, is false: the value is ${tested}.`;
  });
}

function expressionOf(when: string): Expression {
  const expression = soleExpression(when);
  if (expression) return expression;
  throw invalid(`give one template with nothing around it, and compare inside it, as in ${EXAMPLE}`);
}

function checkCanBeTrue({ written, source, dateFilters, listFilter, tests: [test] }: Expression): void {
  const isValue = isUsersValue(source) || source.kind === 'isLatest' || dateFilters.at(-1)?.name === 'strftime';
  if ((!isValue || listFilter) && (!test || test.name === 'not')) {
    throw invalid(`${written} is never true or false. Compare it, as with | eq('…')`);
  }
  const operand = source.kind === 'state' && test && 'operand' in test ? test.operand : undefined;
  if (operand?.kind === 'constant' && !STATES.some((state) => state === operand.value)) {
    throw invalid(`${written} compares with ${shown(operand.value)}, but a task ends as one of ${STATES.join(', ')}`);
  }
}
