import { Refusal } from '../errors.js';
import type { Json, JsonObject } from '../json.js';
import { commandPlaces } from './command.js';
import type { Place, SqlDialect, TemplateRules } from './dialect.js';
import { type Expression, invalid, parseExpression, sourcesOf } from './expression.js';
import { hasTemplate, parseTemplate, type Slot, TextRefusal, withoutComments } from './syntax.js';
import { asText, insideText } from './values.js';

// The one walk over a task's options, for checking their templates and for filling them.

export interface Filler {
  /** What replaces a template: text from `place`, or for `native` the value itself. */
  fill(expression: Expression, place: Place): Json;
  /** A better refusal for a template that could not be parsed. */
  explain?(slot: Slot): Refusal | undefined;
  /** For options that were read from a file, its path. */
  files?: Record<string, string>;
}

/** How the strings of one option are read. */
interface Language {
  dialect?: SqlDialect;
  isCommand?: boolean;
  isScript?: boolean;
  references?: RegExp;
  escapeValue?: TemplateRules['escapeValue'];
}

export function fillOptions(options: JsonObject, rules: TemplateRules, filler: Filler): JsonObject {
  const { sql, commands, scripts, references, escapeValue } = rules;
  const walk = (value: Json, path: string, outer: Language): Json => {
    const language = commands?.includes(path) ? { ...outer, isCommand: true } : outer;
    if (typeof value === 'string') return fillString(value, path, language, filler);
    if (Array.isArray(value)) return value.map((item, index) => walk(item, `${path}.${index}`, language));
    if (typeof value !== 'object' || value === null) return value;
    return mapValues(value, (item, key) => {
      if (hasTemplate(key)) throw invalid(`${path}: the key "${key}" has a template. Templates work only in values`);
      return walk(item, `${path}.${key}`, language);
    });
  };
  return mapValues(options, (value, key) =>
    walk(value, key, {
      dialect: sql?.fields.includes(key) ? sql.dialect : undefined,
      isScript: scripts?.includes(key),
      references,
      escapeValue,
    }),
  );
}

function fillString(given: string, path: string, language: Language, filler: Filler): Json {
  const { dialect, isCommand, isScript, references, escapeValue } = language;
  let text = given;
  let at = 0;
  try {
    if (dialect) text = withoutComments(text, dialect);
    const { texts, slots } = parseTemplate(text, references);
    if (slots.length === 0) return texts.join('');
    const placeOf = dialect?.places(texts) ?? (isCommand ? commandPlaces(texts) : textPlaces(escapeValue));
    let filled = '';
    for (const [index, slot] of slots.entries()) {
      at = slot.at;
      const expression = parseSlot(slot, filler);
      if (isScript) checkInScript(expression);
      if (expression.writeAs === 'native' && !escapeValue) {
        checkNative(expression, dialect !== undefined, slots.length === 1 && texts.join('').trim() === '');
        return filler.fill(expression, { write: asText });
      }
      if (expression.writeAs === 'identifier' && !dialect) {
        throw invalid(`${slot.written} is not in SQL, so "| identifier" has no meaning here. Remove the filter`);
      }
      filled += texts[index] + asText(filler.fill(expression, placeOf(expression, index)));
    }
    return filled + texts.at(-1);
  } catch (error) {
    if (error instanceof TextRefusal) at = error.at;
    const where = describePlace(path, filler.files?.[path], text, at);
    throw error instanceof Refusal ? new Refusal(error.name, `${where}: ${error.message}`) : error;
  }
}

function parseSlot(slot: Slot, filler: Filler): Expression {
  try {
    return parseExpression(slot.written, slot.inner);
  } catch (error) {
    throw filler.explain?.(slot) ?? error;
  }
}

function describePlace(path: string, file: string | undefined, text: string, at: number): string {
  if (file === undefined && !text.includes('\n')) return path;
  return `${path}: ${file === undefined ? '' : `${file}, `}line ${text.slice(0, at).split('\n').length}`;
}

function checkNative({ written }: Expression, inSql: boolean, alone: boolean): void {
  if (inSql) throw invalid(`${written} is in SQL, where a value keeps its type anyway. Remove "| native"`);
  if (!alone) throw invalid(`${written} has "| native", so it must be the whole string`);
}

/** Dates and ids are Relatch's own, and hold nothing that a shell would run. */
function checkInScript(expression: Expression): void {
  if (
    sourcesOf(expression).every(({ kind }) =>
      ['date', 'dagId', 'taskId', 'runId', 'index', 'isLatest', 'lastSuccess'].includes(kind),
    )
  )
    return;
  throw invalid(
    `${expression.written} could hold text that the shell would run. ` +
      `Pass it as environment: { VALUE: '${expression.written}' }, and write "$VALUE" in the command`,
  );
}

function textPlaces(escapeValue = (text: string) => text): (expression: Expression) => Place {
  return ({ written }) => ({ write: (value) => escapeValue(insideText(value, written)) });
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

export function expressionsIn(options: JsonObject, rules: TemplateRules): Expression[] {
  const expressions: Expression[] = [];
  fillOptions(options, rules, {
    fill(expression) {
      expressions.push(expression);
      return expression.written;
    },
  });
  return expressions;
}
