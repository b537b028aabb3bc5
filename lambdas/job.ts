import * as z from 'zod';
import { renderRequest } from '../lib/model/format/api.js';
import { checkProtocol, checkRequest, stepCall } from '../lib/model/format/payloads.js';
import { TIME_LIMITS } from '../lib/model/job/time-limits.js';
import { jobContext } from '../lib/runtime/aws/job.js';
import { checkCredentials } from '../lib/runtime/job/check.js';
import { runStep } from '../lib/runtime/job/machine.js';
import { renderTasks } from '../lib/runtime/job/render.js';

const eventSchema = z.discriminatedUnion('op', [stepCall, checkRequest, renderRequest]);
const wired = jobContext();

export async function handler(given: unknown): Promise<object> {
  checkProtocol(given);
  const event = eventSchema.parse(given);
  const wiring = wired.standIns ? (await import('../lib/runtime/job/stand-ins.js')).withStandIns(wired) : wired;
  const context = { ...wiring, signal: AbortSignal.timeout(TIME_LIMITS.vendorCalls) };
  if (event.op === 'render') return renderTasks(context, event);
  return event.op === 'check' ? checkCredentials(context) : runStep(context, event);
}
