import * as z from 'zod';
import { strictKeys } from '../../model/parsing.js';
import { sqlOption } from '../sql/option.js';
import { lexer } from './dialect/lexer.js';
import { scriptProblem } from './script.js';

export interface PostgresSqlOptions {
  /** One statement or many, or `sqlFile(path)`. They run in one transaction, which commits exactly once. */
  sql: string;
  /**
   * With `false`, each statement commits by itself, as `VACUUM` must. The SQL then begins at most once.
   * @default true
   */
  transaction?: boolean;
  /**
   * The database to connect to.
   * @default the secret's, else `postgres` for a secret of RDS and the user's name for a URL
   */
  database?: string;
  /**
   * The server, as `host` or `host:port`, for a secret that names none, such as one that RDS manages.
   * @default the secret's
   */
  host?: string;
}

const name = z.string().trim().min(1, 'is empty').optional();
const shape = { sql: sqlOption(lexer), transaction: z.boolean().optional(), database: name, host: name };

/** The options of a task that runs SQL, with `more` of its own. */
export function optionsWith<More extends z.ZodRawShape>(more: More) {
  type Options = PostgresSqlOptions & z.output<z.ZodObject<More>>;
  const schema: z.ZodType = strictKeys({ ...shape, ...more });
  return (schema as z.ZodType<Options, Options>).superRefine(({ sql, transaction = true }, context) => {
    const message = scriptProblem(sql, transaction);
    if (message) context.addIssue({ code: 'custom', path: ['sql'], message });
  });
}
