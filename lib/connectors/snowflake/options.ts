import * as z from 'zod';
import { strictKeys } from '../../model/parsing.js';
import { sqlOption } from '../sql/option.js';
import { endsUncommitted } from './committed.js';
import { lexer, sqlTokens } from './dialect/lexer.js';

const BINDING_TYPES = [
  'FIXED',
  'REAL',
  'DECFLOAT',
  'TEXT',
  'BINARY',
  'BOOLEAN',
  'DATE',
  'TIME',
  'TIMESTAMP_TZ',
  'TIMESTAMP_LTZ',
  'TIMESTAMP_NTZ',
] as const;

/** A value for a `?`: a plain value, or Snowflake's own form with its type. */
export type SnowflakeBinding =
  string | number | boolean | null | { type: (typeof BINDING_TYPES)[number]; value: string | null };

export interface SnowflakeSqlOptions {
  /** One statement or many, or `sqlFile(path)`, sent in one request. A batch is not atomic without `BEGIN` and `COMMIT`. */
  sql: string;
  /**
   * How many statements `sql` must hold. With any other number, Snowflake runs none of them.
   * @default any number
   */
  statementCount?: number;
  /**
   * Whether the batch can safely run again after some of its changes have committed. If not, it is then not retried.
   * @default false
   */
  repeatable?: boolean;
  /**
   * The values for the `?` marks of a single statement: a list, or an object keyed by position from `"1"`.
   * @default none
   */
  bindings?: SnowflakeBinding[] | Record<string, SnowflakeBinding>;
  /**
   * The warehouse to run on. Names are read as in SQL: upper-cased unless in double quotes.
   * @default the secret's `warehouse`, else the user's default
   */
  warehouse?: string;
  /**
   * The session's database.
   * @default the secret's `database`, else the user's default
   */
  database?: string;
  /**
   * The session's schema.
   * @default the secret's `schema`, else the user's default
   */
  schema?: string;
  /**
   * The role to run as.
   * @default the secret's `role`, else the user's default
   */
  role?: string;
}

const binding = z.union([
  z.string(),
  z.number(),
  z.boolean(),
  z.null(),
  z.strictObject({ type: z.enum(BINDING_TYPES), value: z.string().nullable() }),
]);
const name = z.string().trim().min(1, 'is empty').optional();

const shape = {
  sql: sqlOption(lexer).refine(
    (sql) => !movesLocalFiles(sql),
    "Snowflake's SQL API has no PUT or GET. Put the files in an external stage, such as an S3 bucket, and COPY INTO from there",
  ),
  statementCount: z.int().min(0).optional(),
  repeatable: z.boolean().optional(),
  bindings: z
    .union(
      [z.array(binding), z.record(z.string(), binding)],
      `give a list of strings, numbers, booleans, nulls or { type, value } with a string value and a type among ${BINDING_TYPES.join(', ')}`,
    )
    .refine(
      (given) => Array.isArray(given) || Object.keys(given).every((key, index) => key === String(index + 1)),
      'the keys are positions, "1", "2" and so on, with none left out',
    )
    .optional(),
  warehouse: name,
  database: name,
  schema: name,
  role: name,
};

/** The options of a task that runs a batch, with `more` of its own. */
export function optionsWith<More extends z.ZodRawShape>(more: More) {
  type Options = SnowflakeSqlOptions & z.output<z.ZodObject<More>>;
  const schema: z.ZodType = strictKeys({ ...shape, ...more });
  return (schema as z.ZodType<Options, Options>).refine(
    (options) => Object.keys(options.bindings ?? {}).length === 0 || isOneStatement(options),
    {
      path: ['bindings'],
      error:
        'Snowflake takes bindings only with a single statement. Use {{ params.NAME }} in the SQL, or give each statement its own task. For one scripting block, set statementCount: 1',
    },
  );
}

export const optionsSchema = optionsWith({}).refine(({ sql }) => !endsUncommitted(sql), {
  path: ['sql'],
  error: 'leaves a transaction open, so Snowflake would report a success and roll its changes back. End it with COMMIT',
}) as z.ZodType<SnowflakeSqlOptions, SnowflakeSqlOptions>;

function isOneStatement({ sql, statementCount }: SnowflakeSqlOptions): boolean {
  return statementCount ? statementCount === 1 : !sqlTokens(sql).includes(';');
}

function movesLocalFiles(sql: string): boolean {
  return sqlTokens(sql).some((token, index, tokens) => {
    const startsStatement = index === 0 || tokens[index - 1] === ';';
    return startsStatement && /^(PUT '?file\b|GET '?@)/i.test(`${token} ${tokens[index + 1]}`);
  });
}
