import type { Json } from '../../../model/json.js';

const NAME_PART = '[A-Za-z_][\\w$]*|"(?:[^"]|"")+"';
const DOTTED_NAME = new RegExp(`^(?:${NAME_PART})(?:\\.(?:${NAME_PART})){0,3}$`);
const NAMED_ESCAPES: Record<string, string> = { "'": "''", '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Text for the inside of a single-quoted string. It stays on one line. */
export function escapeString(text: string): string {
  return text.replace(
    /['\\\p{Cc}\u2028\u2029]/gu,
    (character) => NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function sqlLiteral(value: Json): string {
  if (typeof value === 'string') return `'${escapeString(value)}'`;
  if (typeof value === 'object' && value !== null) return `PARSE_JSON(${sqlLiteral(JSON.stringify(value))})`;
  return typeof value === 'number' ? String(value) : String(value).toUpperCase();
}

/**
 * The object that `name` would mean if typed in SQL, such as `sales.orders` or `"My Table"`; any other text is one
 * exact name. Every part is quoted, so that none can act as a keyword.
 */
export function sqlIdentifier(name: string): string {
  if (!DOTTED_NAME.test(name)) return `"${name.replaceAll('"', '""')}"`;
  const quoted = (part: string) => (part.startsWith('"') ? part : `"${part.toUpperCase()}"`);
  return name.replace(new RegExp(NAME_PART, 'g'), quoted);
}
