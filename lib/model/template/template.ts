import { Refusal, within } from '../errors.js';
import { type Json, type JsonObject, jsonBytes, own } from '../json.js';
import { LIMITS } from '../limits.js';
import { sqlWriter, type Writer } from './sql.js';
import { sqlPositions } from './sql-positions.js';
import { type Expression, hasTemplate, invalid, parseTemplate } from './syntax.js';
import { asText, evaluate, type TemplateValues } from './values.js';

export type { TemplateValues };

/** Refuses the templates that could never be filled safely, and lists the vars and tasks that the others refer to. */
export function checkTemplates(
  options: JsonObject,
  sqlFields: readonly string[],
  scope: { params: JsonObject; upstream: readonly string[] },
): { vars: string[]; tasks: string[] } {
  const upstream = new Set(scope.upstream);
  const vars = new Set<string>();
  const tasks = new Set<string>();
  fillOptions(options, sqlFields, ({ source, written, identifier }, write) => {
    if (source.kind === 'var') vars.add(source.name);
    if (source.kind === 'param') {
      const declared = own(scope.params, source.name);
      if (declared === undefined) {
        const known = Object.keys(scope.params).join(', ') || 'none';
        throw invalid(`${written} names an unknown param. Declare it in the dag's params (declared: ${known})`);
      }
      // A run's param has the type of its default, so a list in the wrong place shows already.
      if (Array.isArray(declared) && source.path.length === 0 && !identifier) write(declared);
    }
    if (source.kind === 'jobId' || source.kind === 'output') {
      if (!upstream.has(source.task)) {
        const known = scope.upstream.join(', ') || 'none';
        throw invalid(`${written} names a task that is not upstream. Add it to "after" (upstream: ${known})`);
      }
      tasks.add(source.task);
    }
    return '';
  });
  return { vars: [...vars], tasks: [...tasks] };
}

/** Fills every template once. What a value holds is never read as a template. */
export function renderOptions(options: JsonObject, sqlFields: readonly string[], values: TemplateValues): JsonObject {
  let filledLength = 0;
  const rendered = fillOptions(options, sqlFields, (expression, write) => {
    const text = write(evaluate(expression, values));
    filledLength += text.length;
    if (filledLength > LIMITS.taskBytes) throw tooLarge();
    return text;
  });
  if (jsonBytes(rendered) > LIMITS.taskBytes) throw tooLarge();
  return rendered;
}

type Fill = (expression: Expression, write: Writer) => string;

function fillOptions(options: JsonObject, sqlFields: readonly string[], fill: Fill): JsonObject {
  const walk = (value: Json, path: string, sql: boolean): Json => {
    if (typeof value === 'string') return within(path, () => fillString(value, sql, fill));
    if (Array.isArray(value)) return value.map((item, index) => walk(item, `${path}.${index}`, sql));
    if (typeof value !== 'object' || value === null) return value;
    return mapValues(value, (item, key) => {
      if (hasTemplate(key)) throw invalid(`${path}: the key "${key}" has a template. Templates work only in values`);
      return walk(item, `${path}.${key}`, sql);
    });
  };
  return mapValues(options, (value, key) => walk(value, key, sqlFields.includes(key)));
}

function fillString(text: string, sql: boolean, fill: Fill): string {
  const { texts, expressions } = parseTemplate(text);
  const positions = sql && expressions.length > 0 ? sqlPositions(texts) : [];
  const filled = expressions.map((expression, index) => {
    const position = positions[index];
    return texts[index] + fill(expression, position ? sqlWriter(expression, position) : textWriter(expression));
  });
  return filled.join('') + texts.at(-1);
}

function textWriter({ identifier, written }: Expression): Writer {
  if (identifier) throw invalid(`${written} is not in SQL, so "| identifier" has no meaning here. Remove the filter`);
  return asText;
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

function tooLarge(): Refusal {
  const limit = `${LIMITS.taskBytes / 1024} KiB`;
  return new Refusal('LimitExceeded', `with its templates filled in, the task is over the limit of ${limit}`);
}
