import * as z from 'zod';
import type { Lexer } from './lexer.js';

/** A task's `sql`, with the mistakes that any vendor's can have. */
export function sqlOption({ sqlTokens }: Lexer) {
  return z
    .string("give the SQL as one string; join a list of statements with ';\\n'")
    .refine((sql) => !isFileName(sql.trim()), "is a file name. Give the file's text: sqlFile(path)")
    .refine(
      (sql) => !sqlTokens(sql).includes('\0'),
      'holds NUL characters, as a UTF-16 file does when it is read as UTF-8. Save the file as UTF-8',
    )
    .refine((sql) => sqlTokens(sql).length > 0, 'holds no statement');
}

function isFileName(text: string): boolean {
  if (!/\.sql(?:\.j2|\.jinja2?)?$/i.test(text)) return false;
  return /^(?:\.{0,2}\/[^*/]|[A-Za-z]:\\)/.test(text) || !/\s/.test(text.replace(/\{\{[^{}]*\}\}/g, ''));
}
