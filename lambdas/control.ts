import * as z from 'zod';
import { clientRequests } from '../lib/model/format/api.js';
import { toLambdaError } from '../lib/model/format/lambda-errors.js';
import { checkProtocol, machineCalls } from '../lib/model/format/payloads.js';
import { beginExecution } from '../lib/operations/console-door.js';
import { answerClient } from '../lib/operations/function-door.js';
import { controlContext } from '../lib/runtime/aws/control.js';
import { commandBackfill, followBackfill } from '../lib/runtime/backfill/machine.js';
import { awaitTasks, finishRun } from '../lib/runtime/run/machine.js';
import { endTaskExecution } from '../lib/runtime/run/task-ended.js';
import { wakeForTask } from '../lib/runtime/waiting/control-requests.js';
import { park } from '../lib/runtime/waiting/wake.js';

const eventSchema = z.discriminatedUnion('op', [...machineCalls, ...clientRequests]);
const context = controlContext();

export function handler(given: unknown): Promise<object> {
  return handle(given).catch((error: unknown) => Promise.reject(toLambdaError(context.program, error)));
}

async function handle(given: unknown): Promise<object> {
  checkProtocol(given);
  const event = eventSchema.parse(given);
  switch (event.op) {
    case 'begin':
      return beginExecution(context, event, event.input, event.startedAt);
    case 'finish':
      return finishRun(context, event, event.run);
    case 'await':
      return awaitTasks(context, event, event.run, event.token).then(() => ({}));
    case 'advance':
      return endTaskExecution(context, event.ended);
    case 'park':
      return park(context, event.waiter, event.token).then(() => ({}));
    case 'wake':
      return wakeForTask(context, event.queues).then(() => ({}));
    case 'command':
      return commandBackfill(context, event.input, event.caller);
    case 'follow':
      return followBackfill(context, event.backfill, event.caller);
    case 'describe':
    case 'operate':
      return answerClient(context, event, 'operate');
  }
}
