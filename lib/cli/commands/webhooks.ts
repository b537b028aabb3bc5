import type { WebhookDocument } from '../../operations/queries/webhooks.js';
import type { Session } from '../session.js';

export async function webhooks(session: Session, { rotate }: { rotate?: boolean }): Promise<void> {
  const { output } = session;
  await session.reading(async ({ client, recovers }) => {
    const found = await client.call('webhooks', { rotate });
    output.result({ webhooks: found }, found.map(webhookText).join('\n\n'));
    if (rotate)
      output.note('The old addresses stop working within a minute. Tasks poll until the vendors have the new ones.');
    if (!recovers)
      output.note(`These addresses end with this command. For lasting ones, first run: ${session.command('dev')}`);
  });
}

function webhookText({ vendor, url, lastHeardAt, setup }: WebhookDocument): string {
  const heard = lastHeardAt ? `last heard from at ${lastHeardAt}` : 'never heard from';
  return [`${vendor}: ${heard}`, `  ${url}`, ...(setup ? [`  ${setup}`] : [])].join('\n');
}
