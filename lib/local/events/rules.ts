import { randomUUID } from 'node:crypto';
import { matches } from '../../model/events/pattern.js';
import { WHOLE_EVENT } from '../../model/format/events.js';
import type { Json } from '../../model/json.js';
import { jsonBytes } from '../../model/json.js';
import { formatInstant } from '../../model/time/time.js';
import type { Context } from '../context.js';
import type { Functions } from '../lambda/functions.js';
import type { ExecutionSummary } from '../states/execution.js';
import type { RuleSpec } from '../template/specs.js';
import { deliver, inBackground } from './delivery.js';
import { type BusEvent, STATUS_CHANGE } from './pattern.js';

const DETAIL_BYTES = 248 * 1024;

function statusDetail(execution: ExecutionSummary) {
  const { executionArn, stateMachineArn, name, status, startDate, redriveCount } = execution;
  const input = execution.input;
  const output = execution.output ?? null;
  const withOutput = jsonBytes(output) <= DETAIL_BYTES;
  const withInput = jsonBytes(input) + (withOutput ? jsonBytes(output) : 0) <= DETAIL_BYTES;
  return {
    executionArn,
    stateMachineArn,
    name,
    status,
    startDate,
    stopDate: execution.stopDate ?? null,
    input: withInput ? input : null,
    inputDetails: { included: withInput },
    output: withOutput ? output : null,
    outputDetails: output === null ? null : { included: withOutput },
    redriveCount,
    redriveDate: execution.redriveDate ?? null,
    error: execution.error ?? null,
    cause: execution.cause ?? null,
  };
}

export function statusChange(execution: ExecutionSummary): BusEvent {
  const resources = [execution.executionArn];
  return { source: 'aws.states', detailType: STATUS_CHANGE, resources, detail: statusDetail(execution) };
}

/** Sends an event to the targets of every rule that matches it. */
export function announce(context: Context, functions: Functions, rules: RuleSpec[], news: BusEvent): void {
  const { bus, source, detailType, resources = [], detail } = news;
  const event = {
    version: '0',
    id: news.id ?? randomUUID(),
    'detail-type': detailType,
    source,
    account: context.account,
    time: news.time ?? formatInstant(context.scope.clock.now()),
    region: context.region,
    resources,
    detail,
  };
  const { status, executionArn } = detail;
  for (const rule of rules) {
    if (rule.State !== 'ENABLED' || rule.EventBusName !== bus || !matches(rule.EventPattern, event)) continue;
    for (const target of rule.Targets) {
      const template = target.InputTransformer?.InputTemplate;
      const input: Json = template ? JSON.parse(template.replace(WHOLE_EVENT, () => JSON.stringify(event))) : event;
      const send = () => functions.enqueue(target.Arn, input, rule);
      const forward = () => deliver(context, rule.name, target, () => event, send);
      inBackground(context.switchboard.place({ kind: 'event', status, executionArn, event }, rule, forward));
    }
  }
}
