import type { Connector } from '../../connectors/connector.js';
import type { TaskSpec } from '../../model/dag/manifest.js';
import type { CredentialChecks } from '../../model/format/api.js';
import { own } from '../../model/json.js';
import { readVars } from './vars.js';
import { callConnector, type VendorContext } from './vendors.js';

/** How a check is listed when its connector has no secret, and calls with the function's role. */
const OWN_ROLE = 'AWS role';

/** Tests each secret that the dags use with each connector that uses it, and the role's rights. No job is started. */
export async function checkCredentials(context: VendorContext): Promise<CredentialChecks> {
  const uses = new Map<string, { connector: string; credentials?: string; tasks: TaskSpec[] }>();
  for (const task of context.deployment.dags().flatMap((dag) => dag.tasks)) {
    const { credentials } = task.settings;
    if (credentials === undefined && !(await context.connector(task.connector))?.check) continue;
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
        const vars = await readVars(context, [...new Set(tasks.flatMap((task) => task.uses.vars))]);
        await connector.check?.(
          call,
          tasks.map((task) => connector.options.parse(withVars(task, connector, vars))),
        );
      });
      const { connector, credentials = OWN_ROLE } = target;
      return { connector, credentials, error: 'failure' in asked ? asked.failure.error : null };
    }),
  );
}

/** Fills in the vars, which may say what there is to check. Other templates need a run, and SQL is never sent. */
function withVars({ options }: TaskSpec, { sqlFields = [] }: Connector, vars: Record<string, string>): unknown {
  return JSON.parse(JSON.stringify(options), (key, value) =>
    typeof value === 'string' && !sqlFields.includes(key)
      ? value.replaceAll(/\{\{\s*vars\.([\w-]+)\s*\}\}/g, (written, name) => own(vars, name) ?? written)
      : value,
  );
}
