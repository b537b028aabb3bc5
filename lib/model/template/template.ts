import { Refusal } from '../errors.js';
import { type JsonObject, jsonBytes } from '../json.js';
import { LIMITS } from '../limits.js';
import type { TemplateRules } from './dialect.js';
import { type Expression, sourcesOf } from './expression.js';
import { fillOptions } from './fill.js';
import type { Source } from './names.js';
import { asText, evaluate, type TemplateValues } from './values.js';

export type { TemplateValues };

/** Fills every template once. What a value holds is never read as a template. */
export function renderOptions(options: JsonObject, rules: TemplateRules, values: TemplateValues): JsonObject {
  return render(options, rules, values, () => false);
}

/** The options before there is a run: a template that reads what is not known yet stays as it is written. */
export function previewOptions(options: JsonObject, rules: TemplateRules, values: Omit<TemplateValues, 'tasks'>) {
  const known = { ...values, tasks: {} };
  return render(options, rules, known, (expression) => !isKnown(expression, known));
}

export function isKnown(expression: Expression, values: TemplateValues): boolean {
  const isUnknown = (source: Source) =>
    'task' in source ||
    ((source.kind === 'item' || source.kind === 'index' || source.kind === 'event') &&
      values[source.kind] === undefined);
  return !sourcesOf(expression).some(isUnknown);
}

function render(
  options: JsonObject,
  rules: TemplateRules,
  values: TemplateValues,
  stays: (expression: Expression) => boolean,
): JsonObject {
  const { filledBytes = LIMITS.taskBytes } = rules;
  let filledLength = 0;
  const rendered = fillOptions(options, rules, {
    fill(expression, place) {
      if (stays(expression)) return expression.written;
      const value = evaluate(expression, values);
      const filled = expression.writeAs === 'native' && !rules.escapeValue ? value : place.write(value);
      filledLength += asText(filled).length;
      if (filledLength > filledBytes) throw tooLarge(filledBytes);
      return filled;
    },
  });
  if (jsonBytes(rendered) > filledBytes) throw tooLarge(filledBytes);
  return rendered;
}

function tooLarge(bytes: number): Refusal {
  const limit = `${bytes / 1024} KiB`;
  return new Refusal('LimitExceeded', `with its templates filled in, the task is over the limit of ${limit}`);
}
