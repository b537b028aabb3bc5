import * as z from 'zod';
import { Refusal, within } from '../errors.js';
import { type Json, jsonBytes, own } from '../json.js';
import { LIMITS } from '../limits.js';
import { checkTemplates, type TemplateScope } from './check.js';
import { type Expression, invalid } from './expression.js';
import { isUsersValue } from './names.js';
import { soleExpression } from './syntax.js';
import { renderOptions } from './template.js';
import type { Uses } from './uses.js';
import { evaluate, shapeOf, type TemplateValues } from './values.js';

// A `forEach`: a list, whose texts may hold templates, or one template that gives a list.

export type ForEach = string | Json[];

const FORMS = "give a list, or one template with nothing around it, such as '{{ tasks.find.output.result }}'";

/** Refuses a `forEach` that could never give a list, and says what it reads. */
export function checkForEach(given: unknown, scope: TemplateScope): { list: ForEach; uses: Uses } {
  const list = within('forEach', () => {
    if (typeof given === 'string') return checkGivesList(expressionOf(given), scope).written;
    const parsed = z.array(z.json()).safeParse(given).data;
    if (parsed) return checkedList(parsed);
    throw new Refusal('InvalidDag', Array.isArray(given) ? 'give only values that JSON can hold' : FORMS);
  });
  return { list, uses: checkTemplates({ forEach: list }, {}, scope) };
}

/** Throws a `Refusal` unless it comes to a list within the limits. */
export function fillForEach(list: ForEach, values: TemplateValues): Json[] {
  const filled =
    typeof list === 'string'
      ? within('forEach', () => evaluate(expressionOf(list), values))
      : (renderOptions({ forEach: list }, { filledBytes: LIMITS.outputBytes }, values).forEach ?? []);
  return within('forEach', () => {
    if (Array.isArray(filled)) return checkedList(filled);
    throw invalid(`${list} comes to ${shapeOf(filled)}, which is not a list${listAmongFields(filled)}`);
  });
}

function expressionOf(text: string): Expression {
  const expression = soleExpression(text);
  if (expression) return expression;
  throw invalid(FORMS);
}

function checkGivesList(expression: Expression, { params, taskParams }: TemplateScope): Expression {
  const { written, source, dateFilters, listFilter, tests } = expression;
  const usual =
    source.kind === 'param' && source.path.length === 0 ? own({ ...params, ...taskParams }, source.name) : null;
  const isNeverList =
    !isUsersValue(source) ||
    source.kind === 'var' ||
    (source.kind === 'output' && source.path.length === 0) ||
    (usual !== null && usual !== undefined && !Array.isArray(usual)) ||
    listFilter !== undefined ||
    dateFilters.length + tests.length > 0;
  if (!isNeverList) return expression;
  const advice = source.kind === 'output' ? '. Name the field that holds one, such as result or rows' : '';
  throw invalid(`${written} is never a list${advice}`);
}

function checkedList(list: Json[]): Json[] {
  if (list.length > LIMITS.items) {
    throw new Refusal('LimitExceeded', `the list has ${list.length} items; the limit is ${LIMITS.items}`);
  }
  const large = list.findIndex((item) => jsonBytes(item) > LIMITS.itemBytes);
  if (large < 0) return list;
  throw new Refusal('LimitExceeded', `item ${large} is over the limit of ${LIMITS.itemBytes} bytes`);
}

function listAmongFields(value: Json): string {
  const field = typeof value === 'object' && Object.entries(value ?? {}).find(([, each]) => Array.isArray(each));
  return field ? `. Its field "${field[0]}" is one` : '';
}
