import { consoleUrl } from '../../connectors/kit/aws.js';

/** Where Lambda writes an invocation's lines. The embedded engine names no such place. */
export interface LambdaLog {
  logGroupName?: string;
  logStreamName?: string;
}

/** The console escapes each part of this page's address twice, and then writes `$` for `%`. */
const escaped = (text: string) => encodeURIComponent(text).replaceAll('%', '$');

/** The console's page for the lines from a time on. */
export function logUrl({ logGroupName, logStreamName }: LambdaLog, from: number): string | undefined {
  if (!logGroupName || !logStreamName) return undefined;
  const [group, stream] = [logGroupName, logStreamName].map((name) => escaped(encodeURIComponent(name)));
  return consoleUrl(
    `cloudwatch/home#logsV2:log-groups/log-group/${group}/log-events/${stream}${escaped(`?start=${from}`)}`,
  );
}
