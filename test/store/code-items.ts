import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { getLaunch, putLaunch } from '../../lib/store/code-inputs.js';
import { joinSecrets, shareSecrets } from '../../lib/store/code-secrets.js';
import { getParts, putParts } from '../../lib/store/parts.js';
import { Table } from '../../lib/store/table.js';

/** What the job function leaves for the user's code is written once, since the code may be reading it already. */
export function codeItemPromises(connect) {
  const open = () => {
    const { client, name } = connect();
    return [new Table(client, name), randomUUID()];
  };

  test('a second send keeps the pad, so either send opens', async () => {
    const [table, key] = open();
    const shares = [await shareSecrets(table, key, { A: 'old' }), await shareSecrets(table, key, { A: 'rotated' })];
    const opened = await Promise.all(shares.map((share) => joinSecrets(table, { key, share })));
    expect(opened).toEqual([{ A: 'old' }, { A: 'rotated' }]);
  });

  test('a launch and a part are never replaced', async () => {
    const [table, key] = open();
    const attempt = { dag: 'd', task: 't', logicalDate: '', attempt: 1 };
    const launch = { key, kind: 'shell', for: attempt, timeoutSeconds: 1, environment: {}, projectName: 'p' };
    const parts = { pk: key, sk: 'value' };
    for (const command of ['first', 'second']) {
      await putLaunch(table, { ...launch, command });
      await putParts(table, parts, command);
    }
    expect([(await getLaunch(table, key)).command, await getParts(table, parts, 1)]).toEqual(['first', 'first']);
  });
}
