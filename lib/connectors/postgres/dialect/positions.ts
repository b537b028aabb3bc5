import type { Token } from '../../sql/lexer.js';
import { type Clause, clauseAfter } from '../../sql/names.js';
import { lexer, type QuotingKind } from './lexer.js';

/** Where a template stands in Postgres's SQL. Any template reads as `_` in these texts. */
export interface SqlPosition {
  context: 'code' | QuotingKind;
  /** The token that holds the template. */
  token: string;
  /** The SQL from the last template up to this one, and the character after it. */
  before: string;
  after: string;
  /** The nearest tokens on each side, nearest first, in upper case and without comments. */
  previous: string[];
  next: string[];
  /** The first token of the statement. */
  verb: string;
  clause: Clause;
  /** Whether Postgres runs a string at this place as code. */
  isInBody: boolean;
  /** In the body of a block or a function in SQL or PL/pgSQL, the position within that. */
  inner?: SqlPosition;
}

const NEIGHBOURS = 8;

/** The position of each gap between `texts`, whatever the values that will fill them. */
export function sqlPositions(texts: readonly string[]): SqlPosition[] {
  const sql = texts.join('_');
  const tokens = [...lexer.tokensOf(sql)];
  const code = tokens.filter(({ kind }) => kind !== 'comment').map(({ text }) => text.toUpperCase());
  const positions: SqlPosition[] = [];
  let gap = texts[0]?.length ?? 0;
  let codeBefore = 0;
  let isInBody = false;
  let verb = '';
  let clause: Clause = 'other';
  const outerClauses: Clause[] = [];
  for (const token of tokens) {
    const { kind, text, start } = token;
    // A string that follows a string continues it.
    const goesOn: boolean =
      isInBody && /'$/.test(code[codeBefore - 1] ?? '') && (kind === 'string' || kind === 'comment');
    isInBody = goesOn || startsBody(code, codeBefore);
    const gaps: number[] = [];
    for (; gap < start + text.length; gap += 1 + (texts[positions.length + gaps.length]?.length ?? 0)) gaps.push(gap);
    if (gaps.length > 0) {
      const previous = code.slice(Math.max(0, codeBefore - NEIGHBOURS), codeBefore).reverse();
      const next = code.slice(codeBefore + 1, codeBefore + 1 + NEIGHBOURS);
      const inner = isInBody && !goesOn && isSql(previous, next) ? positionsInBody(token, gaps) : [];
      const context = kind === 'word' || kind === 'mark' ? 'code' : kind;
      for (const [index, at] of gaps.entries()) {
        const sides = { before: texts[positions.length] ?? '', after: sql.charAt(at + 1), previous, next };
        positions.push({ context, token: text, ...sides, verb, clause, isInBody, inner: inner[index] });
      }
    }
    if (kind === 'comment') continue;
    verb = text === ';' ? '' : verb || text;
    clause = clauseAfter(clause, code[codeBefore - 1], text, outerClauses);
    codeBefore++;
  }
  return positions;
}

function startsBody(code: string[], at: number): boolean {
  return /^(?:AS|DO)$/.test(code[at - 1] ?? '') || (code[at - 3] === 'DO' && code[at - 2] === 'LANGUAGE');
}

function isSql(previous: string[], next: string[]): boolean {
  const statement = [...previous.toReversed(), '_', ...next].join(' ');
  return !/LANGUAGE '?PL(?:PYTHON|PERL|TCL|V8|R\b)/.test(statement);
}

function positionsInBody({ kind, text, start }: Token, gaps: number[]): SqlPosition[] {
  if (!/['$]$/.test(text)) return [];
  const quote = kind === 'dollarQuote' ? text.slice(0, text.indexOf('$', 1) + 1) : "'";
  const edges = [text.indexOf(quote) + quote.length - 1, ...gaps.map((gap) => gap - start)];
  const texts = edges.map((edge, index) => text.slice(edge + 1, edges[index + 1] ?? -quote.length));
  return sqlPositions(kind === 'dollarQuote' ? texts : texts.map((each) => each.replace(/['\\]'/g, "'")));
}
