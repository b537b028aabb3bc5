import { createLiterals } from '../../sql/literals.js';

const NAMED_ESCAPES: Record<string, string> = { "'": "''", '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

export const { escapeString, sqlLiteral, sqlIdentifier } = createLiterals({
  // Line breaks are escaped too, so that a value cannot end a `--` comment.
  escapeString: (text) =>
    text.replace(
      /['\\\p{Cc}\u2028\u2029]/gu,
      (character) => NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
  jsonLiteral: (json) => `PARSE_JSON(${json})`,
  foldName: (name) => name.toUpperCase(),
});
