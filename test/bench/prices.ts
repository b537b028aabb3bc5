import type { Metric } from '../../lib/runtime/context.js';

/** List prices in us-east-1, December 2026, in dollars. No free tier is taken off. */
const PRICE = {
  transition: 0.025 / 1e3,
  invocation: 0.2 / 1e6,
  gbSecond: 0.0000133334,
  readUnit: 0.125 / 1e6,
  writeUnit: 0.625 / 1e6,
  tableGbMonth: 0.25,
  recoveryGbMonth: 0.2,
  tick: 1 / 1e6,
  secretMonth: 0.4,
  secretCall: 0.05 / 1e4,
  alarmMonth: 0.1,
  metricMonth: 0.3,
  logGb: 0.5,
  logGbMonth: 0.03,
};

const GB = 2 ** 30;
/** Virtual time gives an invocation no duration, so each is taken to be billed for this long. */
export const INVOCATION_SECONDS = 0.3;
/** Lambda's START, END and REPORT lines, with CloudWatch's 26 bytes for each. */
const PLATFORM_LOG_BYTES = 400;
const SECRETS = 3;
/** Each is priced for the whole month, even if it is never published. */
export const METRICS = Object.keys({
  Reconnects: true,
  Resubmits: true,
  UnknownOutcomes: true,
  RunsSucceeded: true,
  RunsFailed: true,
} satisfies Record<Metric, true>);

/** What grows with the work done. */
export interface Usage {
  transitions: number;
  executions: number;
  invocations: number;
  /** Each invocation's memory, added up. */
  invokedGb: number;
  readUnits: number;
  writeUnits: number;
  tableBytes: number;
  logBytes: number;
  secretCalls: number;
  ticks: number;
}

/** What the template fixes. */
export interface Provisions {
  alarms: number;
  /** Beside the vendors' credentials. */
  ownSecrets: number;
  logMonths: number;
}

export function scaled(usage: Usage, factor: number, plus?: Usage): Usage {
  return Object.fromEntries(Object.entries(usage).map(([key, value]) => [key, value * factor + (plus?.[key] ?? 0)]));
}

/** A month's bill, line by line. */
export function bill(usage: Usage, { alarms, ownSecrets = 0, logMonths }: Provisions): Record<string, number> {
  const logGb = (usage.logBytes + usage.invocations * PLATFORM_LOG_BYTES) / GB;
  return {
    'State transitions': usage.transitions * PRICE.transition,
    Lambda: usage.invocations * PRICE.invocation + usage.invokedGb * INVOCATION_SECONDS * PRICE.gbSecond,
    'DynamoDB requests': usage.readUnits * PRICE.readUnit + usage.writeUnits * PRICE.writeUnit,
    'DynamoDB storage and backups': (usage.tableBytes / GB) * (PRICE.tableGbMonth + PRICE.recoveryGbMonth),
    Logs: logGb * (PRICE.logGb + logMonths * PRICE.logGbMonth),
    Scheduler: usage.ticks * PRICE.tick,
    Secrets: (SECRETS + ownSecrets) * PRICE.secretMonth + usage.secretCalls * PRICE.secretCall,
    Metrics: METRICS.length * PRICE.metricMonth,
    Alarms: alarms * PRICE.alarmMonth,
  };
}
