import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SFNClient } from '@aws-sdk/client-sfn';
import { type OwnCall, SHORTCUT_GLOBAL, type Shortcut } from '../../model/format/engine-shortcut.js';
import type { JsonObject } from '../../model/json.js';

/** On the embedded engine, has the client offer each command to the engine first. On Lambda it changes nothing. */
export function withShortcut<Client extends DynamoDBClient | SFNClient>(
  service: OwnCall['service'],
  client: Client,
): Client {
  const shortcut: Shortcut | undefined = Reflect.get(globalThis, SHORTCUT_GLOBAL);
  if (!shortcut) return client;
  (client as DynamoDBClient).middlewareStack.add(
    (next, { commandName = '' }) =>
      async (command) => {
        const answer = shortcut({
          service,
          action: commandName.replace(/Command$/, ''),
          input: command.input as JsonObject,
        });
        return answer ? { output: Object(await answer), response: undefined } : next(command);
      },
    { step: 'initialize', priority: 'high' },
  );
  return client;
}
