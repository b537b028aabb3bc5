import type { Token } from '../../sql/lexer.js';
import type { StatementKind, StatementRules } from '../../sql/statements.js';
import { lexer } from './lexer.js';

const KINDS: [RegExp, StatementKind][] = [
  [/^(?:SELECT|WITH|VALUES|TABLE)\b/, 'query'],
  [/^(?:SHOW|EXPLAIN)\b/, 'listing'],
  [/^(?:SET|RESET)\b/, 'session'],
  [/^(?:BEGIN|START)\b/, 'begin'],
  [/^(?:COMMIT|END)\b(?! PREPARED)/, 'commit'],
  [/^(?:(?:ROLLBACK|ABORT)\b(?!.* TO\b| PREPARED)|PREPARE TRANSACTION$)/, 'rollback'],
];

/** Those in brackets, as in a rule's actions, and those in a function's `BEGIN ATOMIC … END`. */
function innerSemicolons(code: Token[]): Set<Token> {
  const inner = new Set<Token>();
  let [brackets, isInBody, previous] = [0, false, ''];
  for (const token of code) {
    const text = token.text.toUpperCase();
    if (text === '(') brackets++;
    else if (text === ')') brackets--;
    else if (text === 'ATOMIC' && previous === 'BEGIN') isInBody = true;
    // A CASE has an END too, but never at the start of a statement.
    else if (text === 'END' && (previous === ';' || previous === 'ATOMIC')) isInBody = false;
    else if (text === ';' && (brackets > 0 || isInBody)) inner.add(token);
    previous = text;
  }
  return inner;
}

export const STATEMENT_RULES: StatementRules = { lexer, kinds: KINDS, innerSemicolons };
