import { backfillWithCommands } from '../../model/backfill/documents.js';
import { Refusal } from '../../model/errors.js';
import type { Input } from '../../operations/table.js';
import type { Connection } from '../connection.js';
import { EXIT } from '../errors.js';
import { dagsText } from '../run-text.js';
import type { Session } from '../session.js';
import { columns, indented } from '../text.js';

export async function dags(session: Session): Promise<void> {
  const found = await session.reading(({ client }) => client.call('dags', {}));
  const worded = found.map((dag) => ({
    ...dag,
    backfill: dag.backfill && backfillWithCommands(session.command(), dag.backfill),
  }));
  session.output.result({ dags: worded }, dagsText(found));
}

export async function pause(session: Session, dag: string): Promise<void> {
  const document = await session.connected(({ client }) => client.call('pause', { dag }));
  const text = `${dag} is paused: it gets no scheduled runs, and its events wait. Starts by hand and backfills still work.`;
  session.output.result(document, text);
}

export async function resume(session: Session, dag: string, options: Omit<Input<'resume'>, 'dag'>): Promise<void> {
  const send = ({ client }: Connection) => client.call('resume', { dag, ...options });
  const document = await (options.dryRun ? session.reading(send) : session.connected(send));
  const { runs = 0, dropped = 0 } = document;
  const count = (number: number, what: string) => `${number === 0 ? 'no' : number} ${what}${number === 1 ? '' : 's'}`;
  const [starts, cancels] = options.dryRun ? ['would start', 'cancel'] : ['starts', 'cancels'];
  const effect = `${starts} ${count(runs, 'run')} for past ticks${dropped > 0 ? `, and ${cancels} ${count(dropped, 'queued run')}` : ''}`;
  session.output.result(
    document,
    options.dryRun ? `Resuming ${dag} ${effect}.` : `${dag} is resumed. Its schedule ${effect}.`,
  );
}

export async function checkCredentials(session: Session): Promise<void> {
  if (session.options.standIns) {
    throw new Refusal(
      'InvalidInput',
      'Stand-ins use no credentials, so there is nothing to check. Leave out --stand-ins.',
    );
  }
  const checks = await session.reading(({ client }) => client.call('checkCredentials', {}));
  const rows = columns(checks.map((check) => [check.credentials, check.connector, check.error ? 'failed' : 'ok']));
  const lines = checks.flatMap(({ error, note }, index) => [
    rows[index],
    ...(error ? [indented(`${error.name}: ${error.message}`, 2)] : []),
    ...(note ? [indented(note, 2)] : []),
  ]);
  const ok = checks.every(({ error }) => !error);
  session.output.result({ ok, checks }, lines.join('\n') || 'The dags use no credentials.');
  if (!ok) session.exitCode = EXIT.failed;
}
