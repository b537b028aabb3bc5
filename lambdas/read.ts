import * as z from 'zod';
import { readRequests } from '../lib/model/format/api.js';
import { baseContext } from '../lib/runtime/aws/base.js';
import { answerRead } from '../lib/runtime/aws/reads.js';

const eventSchema = z.discriminatedUnion('op', [...readRequests]);
const context = baseContext();

export async function handler(given: unknown): Promise<object> {
  return answerRead(context, eventSchema.parse(given));
}
