import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { DeployedStack } from '../client/deployed-stack.js';
import type { PollOptions } from '../client/poll.js';
import type { Right } from '../model/format/api.js';
import type { RunKey } from '../model/format/common.js';
import { runKeyShape } from '../model/format/common.js';
import { dateInput, idInput } from '../model/format/inputs.js';
import { parseOrRefuse, strictKeys } from '../model/parsing.js';
import type { RunDocument } from '../model/run/documents.js';
import type { Context, ControlContext } from '../runtime/context.js';
import { findNamedRun } from '../runtime/run/named.js';

// The kinds of operation. They differ in where the handler runs.

type Parsed<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

export interface CallOptions extends PollOptions {
  /** Who asks, for the history of actions. Default: nobody is stored. */
  by?: string;
}

export interface Operation<Shape extends z.ZodRawShape = z.ZodRawShape, Reply = unknown> {
  input: z.ZodObject<Shape>;
  right: Right;
  /** Runs in the caller's process. `answer` is what `inFunction` gave, if the operation has one. */
  inClient(input: Parsed<Shape>, stack: DeployedStack, more: { answer: unknown; options: CallOptions }): Promise<Reply>;
  /** Runs first, in a deployed function. With the right `read` it may use only `Context`, as the read function has no more. */
  inFunction?(input: Parsed<Shape>, context: ControlContext): Promise<object>;
}

/** An input field for an operation that must not happen twice. A repeat with the same id does nothing more. */
export const requestId = z
  .string()
  .regex(/^[\w-]{1,40}$/)
  .default(() => randomUUID());

/** An operation that runs in the caller's process, with the caller's own AWS rights. Most only read the table. */
export function inClient<Shape extends z.ZodRawShape, Reply>(
  right: Right,
  shape: Shape,
  handler: (input: Parsed<Shape>, stack: DeployedStack, options: CallOptions) => Promise<Reply>,
): Operation<Shape, Reply> {
  return { input: strictKeys(shape), right, inClient: (input, stack, { options }) => handler(input, stack, options) };
}

/** An operation that runs in a deployed function, because it changes the table or needs the dags' full definitions. */
export function inFunction<Needed extends Right, Shape extends z.ZodRawShape, Reply>(
  right: Needed,
  shape: Shape,
  handler: (input: Parsed<Shape>, context: Needed extends 'read' ? Context : ControlContext) => Promise<object>,
  readAnswer: (answer: unknown, stack: DeployedStack, input: Parsed<Shape>) => Reply | Promise<Reply>,
): Operation<Shape, Reply> {
  return {
    input: strictKeys(shape),
    right,
    inFunction: handler,
    inClient: async (input, stack, { answer }) => readAnswer(answer, stack, input),
  };
}

const runShape = { dag: idInput, date: dateInput };
export const runKeyAnswer = z.object(runKeyShape);

/** An `inFunction` operation that changes the run which `dag` and `date` name. Its reply is that run's document. */
export function runOperation<Shape extends z.ZodRawShape>(
  shape: Shape,
  handler: (input: Parsed<Shape>, context: ControlContext, run: RunKey) => Promise<void>,
): Operation<typeof runShape & Shape, RunDocument> {
  return inFunction(
    'operate',
    { ...runShape, ...shape },
    async (input, context) => {
      const run = await findNamedRun(context, input as Parsed<typeof runShape>);
      await handler(input as Parsed<Shape>, context, run);
      return run;
    },
    (answer, stack) => stack.readRun(runKeyAnswer.parse(answer)),
  );
}

export function parseInput<Shape extends z.ZodRawShape>({ input }: Operation<Shape>, given: unknown): Parsed<Shape> {
  return parseOrRefuse(input, given, 'InvalidInput', 'Bad input');
}
