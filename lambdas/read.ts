import * as z from 'zod';
import { readRequests, renderRequest } from '../lib/model/format/api.js';
import { jobContext } from '../lib/runtime/aws/job.js';
import { answerRead } from '../lib/runtime/aws/reads.js';
import { renderTasks } from '../lib/runtime/job/render.js';

const eventSchema = z.discriminatedUnion('op', [...readRequests, renderRequest]);
const context = jobContext();

export async function handler(given: unknown): Promise<object> {
  const event = eventSchema.parse(given);
  return event.op === 'render' ? renderTasks(context, event) : answerRead(context, event);
}
