import * as z from 'zod';
import { clientRequests, renderRequest } from '../lib/model/format/api.js';
import { toLambdaError } from '../lib/model/format/lambda-errors.js';
import { answerClient } from '../lib/operations/function-door.js';
import { jobContext } from '../lib/runtime/aws/job.js';
import { renderTasks } from '../lib/runtime/job/render.js';

const eventSchema = z.discriminatedUnion('op', [...clientRequests, renderRequest]);
const context = jobContext();

export async function handler(given: unknown): Promise<object> {
  const event = eventSchema.parse(given);
  const answer = event.op === 'render' ? renderTasks(context, event) : answerClient(context, event, 'read');
  return answer.catch((error: unknown) => Promise.reject(toLambdaError(context.program, error)));
}
