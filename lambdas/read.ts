import * as z from 'zod';
import { clientRequests, renderRequest } from '../lib/model/format/api.js';
import { toLambdaError } from '../lib/model/format/lambda-errors.js';
import { logsRequest } from '../lib/model/format/logs.js';
import { TIME_LIMITS } from '../lib/model/job/time-limits.js';
import { answerClient } from '../lib/operations/function-door.js';
import { jobContext } from '../lib/runtime/aws/job.js';
import { readLogPage } from '../lib/runtime/job/logs.js';
import { renderTasks } from '../lib/runtime/job/render.js';

const eventSchema = z.discriminatedUnion('op', [...clientRequests, renderRequest, logsRequest]);
const context = jobContext();

function answer(event: z.output<typeof eventSchema>): Promise<object> {
  if (event.op === 'render') return renderTasks(context, event);
  if (event.op !== 'logs') return answerClient(context, event, 'read');
  return readLogPage({ ...context, signal: AbortSignal.timeout(TIME_LIMITS.vendorCalls) }, event);
}

export async function handler(given: unknown): Promise<object> {
  return answer(eventSchema.parse(given)).catch((error: unknown) =>
    Promise.reject(toLambdaError(context.program, error)),
  );
}
