import { randomUUID } from 'node:crypto';
import { jsonBytes } from '../../model/json.js';
import { formatInstant } from '../../model/time/time.js';
import type { Context } from '../context.js';
import type { Functions } from '../lambda/functions.js';
import type { ExecutionSummary } from '../states/execution.js';
import type { RuleSpec } from '../template/specs.js';
import { deliver, inBackground } from './delivery.js';
import { matchesDetail, STATUS_CHANGE } from './pattern.js';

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

/** Sends an execution's new status to the targets of every rule that matches it. */
export function announce(context: Context, functions: Functions, rules: RuleSpec[], execution: ExecutionSummary): void {
  const { status, executionArn } = execution;
  const detail = statusDetail(execution);
  for (const rule of rules) {
    if (rule.State !== 'ENABLED' || !matchesDetail(rule.EventPattern, detail)) continue;
    const event = {
      version: '0',
      id: randomUUID(),
      'detail-type': STATUS_CHANGE,
      source: 'aws.states',
      account: context.account,
      time: formatInstant(context.scope.clock.now()),
      region: context.region,
      resources: [executionArn],
      detail,
    };
    for (const target of rule.Targets) {
      const send = () => functions.enqueue(target.Arn, event, rule);
      const forward = () => deliver(context, rule.name, target, () => event, send);
      inBackground(context.switchboard.place({ kind: 'event', status, executionArn, event }, rule, forward));
    }
  }
}
