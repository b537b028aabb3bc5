import { createLexer, STANDARD_QUOTING, type Token } from '../../sql/lexer.js';

const QUOTING = {
  comment: String.raw`(?:--|//)[^\r\n]*|/\*.*?(?:\*/|$)`,
  string: String.raw`'(?:[^'\\]+|\\.|'')*'?`,
  quotedName: STANDARD_QUOTING.quotedName,
  dollarBlock: String.raw`\$\$.*?(?:\$\$|$)`,
  stagePath: String.raw`@(?:"[^"]*"?|[^\s;,()'"]+)*'?`,
  // In an unquoted s3://bucket/path, the slashes start no comment.
  location: String.raw`\w+://[^\s;,()'"]*['"]?`,
};

export type QuotingKind = keyof typeof QUOTING;
export type SnowflakeToken = Token<QuotingKind>;

export const lexer = createLexer(QUOTING);
export const { tokensOf, templateComments, sqlTokens } = lexer;
