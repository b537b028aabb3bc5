import { Refusal } from '../errors.js';
import { type Json, textsIn } from '../json.js';
import type { SqlDialect } from './dialect.js';
import type { Expression } from './expression.js';
import { ESCAPE_HINT, parseExpression } from './expression.js';
import { startsWithOurName } from './names.js';

// Where the templates are in a text.

/** One pair of braces. */
export interface Slot {
  written: string;
  inner: string;
  /** Its offset in the text. */
  at: number;
}

/** `texts` has one more entry than `slots`: the text before each, and the text after the last. */
export interface Template {
  texts: string[];
  slots: Slot[];
}

/** A refusal that points at an offset in the text. */
export class TextRefusal extends Refusal {
  constructor(
    readonly at: number,
    message: string,
  ) {
    super('InvalidTemplate', message);
  }
}

const LONGEST_EXPRESSION = 500;

// The keyword and the space after it tell a Jinja statement from a pattern such as LIKE '{%}'.
const JINJA_STATEMENT = /\{%[-+]?\s*(?:if|for|set|include|import|from|macro|extends|block|raw|with)\s.{0,300}?%\}/s;
const ESCAPE = String.raw`\{\{\s*(['"])([{}%#]+)\1\s*\}\}`;

export function hasTemplate(text: string): boolean {
  return text.includes('{{');
}

/** What stands between each pair of braces in a value, whether or not it is a valid template. */
export function bracedIn(value: Json): string[] {
  return textsIn(value).flatMap((text) => [...text.matchAll(/\{\{([^{}]{1,500})\}\}/g)].map(([, inner = '']) => inner));
}

/** Whether what stands between a pair of braces is for the vendor to fill. */
export function isReference(inner: string, references: RegExp | undefined): boolean {
  return references !== undefined && inner.search(references) >= 0 && !startsWithOurName(inner);
}

/** `references` matches what a vendor reads between braces itself, which stays text. */
export function parseTemplate(text: string, references?: RegExp): Template {
  const statement = JINJA_STATEMENT.exec(text);
  if (statement) {
    throw new TextRefusal(
      statement.index,
      `${shorten(statement[0])} is a Jinja statement, and templates have none. Build the text in TypeScript, or decide in SQL with IFF or CASE. For a literal {%, write {{ '{%' }}`,
    );
  }
  // In "{{{ ds }}" the template starts at the second brace.
  const opening = new RegExp(String.raw`${ESCAPE}|\{\{(?!\{)`, 'g');
  const template: Template = { texts: [], slots: [] };
  let pending = '';
  let position = 0;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    pending += text.slice(position, match.index) + (match[2] ?? '');
    if (match[2] === undefined) {
      const slot = slotAt(text, match.index);
      opening.lastIndex = slot.at + slot.written.length;
      if (isReference(slot.inner, references)) {
        pending += slot.written;
      } else {
        template.texts.push(pending);
        template.slots.push(slot);
        pending = '';
      }
    }
    position = opening.lastIndex;
  }
  template.texts.push(pending + text.slice(position));
  return template;
}

function slotAt(text: string, at: number): Slot {
  const end = text.indexOf('}}', at);
  if (end >= 0 && end - at <= LONGEST_EXPRESSION) {
    return { written: text.slice(at, end + 2), inner: text.slice(at + 2, end), at };
  }
  const start = shorten(text.slice(at));
  throw new TextRefusal(at, `${start} is not closed by }} within ${LONGEST_EXPRESSION} characters. ${ESCAPE_HINT}`);
}

/** SQL without its `{# comments #}`. Their line breaks stay, so that an error's line number is that of the source. */
export function withoutComments(sql: string, dialect: SqlDialect): string {
  if (!sql.includes('{#')) return sql;
  // The quotes inside a template are not the SQL's.
  const templates = new RegExp(String.raw`${ESCAPE}|\{\{(?:(?!\{\{|#\}).)*?\}\}`, 'gs');
  const masked = sql.replace(templates, (template) => '_'.repeat(template.length));
  let kept = '';
  let position = 0;
  for (const [start, end] of dialect.templateComments(masked)) {
    const comment = sql.slice(start, end);
    if (!comment.slice(2).endsWith('#}'))
      throw new TextRefusal(start, `the comment ${shorten(comment)} is not closed by #}`);
    kept += sql.slice(position, start) + comment.replace(/[^\r\n]+/g, '');
    position = end;
  }
  return kept + sql.slice(position);
}

function shorten(text: string): string {
  return text.length > 40 ? `${text.slice(0, 40)}...` : text;
}

/** The expression of a text that is one template and nothing else. */
export function soleExpression(text: string): Expression | undefined {
  const { texts, slots } = parseTemplate(text.trim());
  const [slot] = slots;
  return slot && slots.length === 1 && texts.join('') === '' ? parseExpression(slot.written, slot.inner) : undefined;
}
