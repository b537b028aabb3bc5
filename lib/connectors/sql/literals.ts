import type { Json } from '../../model/json.js';

/** What differs between dialects in how a value or a name is written. */
export interface LiteralRules {
  /** Text for the inside of a single-quoted string. */
  escapeString(text: string): string;
  /** A list or an object, given its JSON as a string literal. */
  jsonLiteral(quotedJson: string): string;
  /** The exact name that an unquoted one stands for, which is in upper case or in lower. */
  foldName(name: string): string;
}

export interface Literals extends Pick<LiteralRules, 'escapeString'> {
  sqlLiteral(value: Json): string;
  /**
   * The object that `name` would mean if typed in SQL, such as `sales.orders` or `"My Table"`; any other text is one
   * exact name. Every part is quoted, so that none can act as a keyword.
   */
  sqlIdentifier(name: string): string;
}

const NAME_PART = '[A-Za-z_][\\w$]*|"(?:[^"]|"")+"';
const DOTTED_NAME = new RegExp(`^(?:${NAME_PART})(?:\\.(?:${NAME_PART})){0,3}$`);

export function createLiterals({ escapeString, jsonLiteral, foldName }: LiteralRules): Literals {
  const quoted = (text: string) => `'${escapeString(text)}'`;
  return {
    escapeString,
    sqlLiteral(value) {
      if (typeof value === 'string') return quoted(value);
      if (typeof value === 'object' && value !== null) return jsonLiteral(quoted(JSON.stringify(value)));
      return typeof value === 'number' ? String(value) : String(value).toUpperCase();
    },
    sqlIdentifier(name) {
      if (!DOTTED_NAME.test(name)) return `"${name.replaceAll('"', '""')}"`;
      return name.replace(new RegExp(NAME_PART, 'g'), (part) => (part.startsWith('"') ? part : `"${foldName(part)}"`));
    },
  };
}
