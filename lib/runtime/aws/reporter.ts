import { Logger } from '@aws-lambda-powertools/logger';
import type { Metric, Reporter } from '../context.js';

/**
 * A log line from which CloudWatch takes a metric. It makes one series for each set of dimensions, so "no dimensions"
 * is one empty set. Powertools' Metrics writes no set at all.
 */
function embeddedMetric(namespace: string, metric: Metric, now: number) {
  const directive = { Namespace: namespace, Dimensions: [[]], Metrics: [{ Name: metric, Unit: 'Count' }] };
  return { _aws: { Timestamp: now, CloudWatchMetrics: [directive] }, [metric]: 1 };
}

export function reporter(name: string): Reporter {
  let made: Logger | undefined;
  // Most polls log nothing.
  const logger = () => (made ??= new Logger({ serviceName: name }));
  return {
    info: (message, fields) => logger().info(message, { ...fields }),
    warn: (message, fields) => logger().warn(message, { ...fields }),
    // Lambda would put a time and a request id in front of what `console` writes.
    count: (metric) =>
      process.stdout.write(`${JSON.stringify(embeddedMetric(`Relatch/${name}`, metric, Date.now()))}\n`),
  };
}
