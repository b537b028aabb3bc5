import type { TaskSpec } from '../../model/dag/manifest.js';
import type { CredentialChecks } from '../../model/format/api.js';
import { callConnector, type VendorContext } from './vendors.js';

/** Tests each secret that the dags use, with each connector that uses it. No job is started. */
export function checkCredentials(context: VendorContext): Promise<CredentialChecks> {
  const uses = new Map<string, { connector: string; credentials: string; tasks: TaskSpec[] }>();
  for (const task of context.deployment.dags().flatMap((dag) => dag.tasks)) {
    const { credentials } = task.settings;
    if (credentials === undefined) continue;
    const key = `${credentials} ${task.connector}`;
    const use = uses.get(key) ?? { connector: task.connector, credentials, tasks: [] };
    use.tasks.push(task);
    uses.set(key, use);
  }
  const secrets = { idOf: context.secrets.idOf, get: (name: string) => context.secrets.get(name, { fresh: true }) };
  const uncached = { ...context, secrets };
  return Promise.all(
    [...uses.values()].map(async ({ tasks, ...target }) => {
      const asked = await callConnector(uncached, target, async (connector, call) => {
        await connector.check?.(
          call,
          tasks.map(({ options }) => connector.options.parse(options)),
        );
      });
      return { ...target, error: 'failure' in asked ? asked.failure.error : null };
    }),
  );
}
