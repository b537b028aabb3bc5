import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Grant, GrantScope } from '../../model/dag/grants.js';
import { Refusal } from '../../model/errors.js';
import type { AttemptOf, TaskFactory } from '../connector.js';
import { awsTask, granted, isConstruct } from '../kit/aws-task.js';
import { pathOf, withCodeDefaults } from './factory.js';
import {
  CODE_POOL,
  type EntryOptions,
  entrySchema,
  FUNCTION,
  type FunctionOptions,
  functionSchema,
  LAMBDA_INVOKE,
  RUN_CODE,
} from './options.js';

export interface RunCodeOptions extends Omit<EntryOptions, 'entry'> {
  /** A TypeScript or JavaScript file, whose default export is `async (input, context: CodeContext) => output`. */
  entry: string | URL;
}

/** The second argument of a `runCode` entry's default export. */
export interface CodeContext extends AttemptOf {
  /** The attempt's key, a UUID, for your own idempotency. */
  key: string;
  /** Aborts when the task is cancelled or out of time. The code then has ten seconds to end. */
  signal: AbortSignal;
}

export interface LambdaInvokeOptions extends Omit<FunctionOptions, 'function'> {
  /** A function, version or alias: the construct, its name or its ARN. */
  function: IFunction | string;
}

const entryTask = awsTask<Record<string, unknown>, EntryOptions>({
  fallbacks: { pool: CODE_POOL.name },
  name: RUN_CODE,
  options: entrySchema,
  fromConstructs: ({ entry }) => ({ entry: pathOf(entry) }),
});

/** Runs a file of your own in Lambda, for up to 15 minutes. It begins at most once for each attempt. */
export const runCode: TaskFactory<RunCodeOptions> = withCodeDefaults(entryTask, () => ['secrets']);

/** Calls a Lambda function in any language, once for each attempt. */
export const lambdaInvoke: TaskFactory<LambdaInvokeOptions> = awsTask<LambdaInvokeOptions, FunctionOptions>({
  fallbacks: { pool: CODE_POOL.name },
  name: LAMBDA_INVOKE,
  options: functionSchema,
  fromConstructs({ function: given }, refer) {
    if (!isConstruct(given)) return {};
    if (!given.functionArn) throw new Refusal('InvalidDag', `function: ${FUNCTION.help}`);
    return { function: refer(given, given.functionArn) };
  },
  grants,
});

function grants(options: FunctionOptions, scope: GrantScope, given: LambdaInvokeOptions): Grant[] {
  const arn = isConstruct(given.function)
    ? given.function.functionArn
    : granted(FUNCTION, 'function', options.function, scope).arn;
  return [{ to: 'code', actions: ['lambda:InvokeFunction'], resources: [arn] }];
}
