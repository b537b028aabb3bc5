import { createLexer, STANDARD_QUOTING } from '../../sql/lexer.js';

/** To Postgres, every character beyond ASCII is a letter. A byte order mark is left out, so that it counts as a space. */
const LETTER = String.raw`A-Za-z_\u0080-\uFEFE\uFF00-\u{10FFFF}`;
/** Two strings with only spaces, comments and at least one line break between them are one, and of the first one's kind. */
const CONTINUATION = String.raw`'[ \t\f\v]*(?:--[^\r\n]*)?[\r\n](?:[ \t\f\v\r\n]|--[^\r\n]*[\r\n])*'`;

const QUOTING = {
  comment: STANDARD_QUOTING.comment,
  escapeString: String.raw`[eE]'(?:[^'\\]+|\\.|''|${CONTINUATION})*'?`,
  // U&'…', U&"…", B'…' and X'…', each with rules of its own for what is inside.
  coded: `(?:[uU]&|[bBxX])'(?:[^']+|''|${CONTINUATION})*'?|[uU]&${STANDARD_QUOTING.quotedName}`,
  string: STANDARD_QUOTING.string,
  quotedName: STANDARD_QUOTING.quotedName,
  dollarQuote: String.raw`(?<tag>\$(?:[${LETTER}][\d${LETTER}]*)?\$).*?(?:\k<tag>|$)`,
};

export type QuotingKind = keyof typeof QUOTING;

export const lexer = createLexer(QUOTING, { word: String.raw`[${LETTER}][\d$${LETTER}]*|\d\w*`, nestsComments: true });
