import { Refusal } from '../../model/errors.js';
import { EXIT } from '../errors.js';
import { dagsText } from '../run-text.js';
import type { Session } from '../session.js';
import { columns, indented } from '../text.js';

export async function dags(session: Session): Promise<void> {
  const found = await session.reading(({ client }) => client.dags());
  session.output.result({ dags: found }, dagsText(found));
}

export async function setPaused(session: Session, dag: string, paused: boolean): Promise<void> {
  await session.connected(({ client }) => client.setPaused(dag, paused));
  const text = paused
    ? `${dag} is paused: it gets no scheduled runs. Starts by hand and backfills still work.`
    : `${dag} is not paused.`;
  session.output.result({ dag, paused }, text);
}

export async function checkCredentials(session: Session): Promise<void> {
  if (session.options.standIns) {
    throw new Refusal(
      'InvalidInput',
      'Stand-ins use no credentials, so there is nothing to check. Leave out --stand-ins.',
    );
  }
  const checks = await session.reading(({ client }) => client.checkCredentials());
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
