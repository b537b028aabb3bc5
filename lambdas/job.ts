import * as z from 'zod';
import { renderRequest } from '../lib/model/format/api.js';
import { toLambdaError } from '../lib/model/format/lambda-errors.js';
import { logsRequest } from '../lib/model/format/logs.js';
import { checkProtocol, checkRequest, stepCall } from '../lib/model/format/payloads.js';
import { TIME_LIMITS } from '../lib/model/job/time-limits.js';
import { jobContext } from '../lib/runtime/aws/job.js';
import { checkCredentials } from '../lib/runtime/job/check.js';
import { runStep } from '../lib/runtime/job/machine.js';
import { renderTasks } from '../lib/runtime/job/render.js';

const eventSchema = z.discriminatedUnion('op', [stepCall, checkRequest, renderRequest, logsRequest]);
const wired = jobContext();

export async function handler(given: unknown): Promise<object> {
  checkProtocol(given);
  const event = eventSchema.parse(given);
  const wiring = wired.standIns ? (await import('../lib/runtime/job/stand-ins.js')).withStandIns(wired) : wired;
  const context = { ...wiring, signal: AbortSignal.timeout(TIME_LIMITS.vendorCalls) };
  if (event.op === 'render') return renderTasks(context, event);
  if (event.op === 'logs') {
    const { readLogPage } = await import('../lib/runtime/job/logs.js');
    return readLogPage(context, event).catch((error: unknown) => Promise.reject(toLambdaError(context.program, error)));
  }
  return event.op === 'check' ? checkCredentials(context) : runStep(context, event);
}
