import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { dag, group } from '../../../lib/index.js';
import { synthesize } from '../../../lib/testing/stack.js';
import { HANDLER_BUILD } from '../../../scripts/handler-build.js';
import { conditionText } from '../judge/condition.js';
import { KINDS } from '../kinds/index.js';
import { VENDORS, vendorOf } from '../vendors/index.js';
import { EVENT_TAG, realSource } from './events.js';

/** Sent with each job, so that the vendor's ledger shows what was rendered, and from which version of the dag. */
const tagFor = (label) =>
  `job of {{ dag_id }} {{ logical_date }} {{ task_id }} on {{ ds }} since {{ data_interval_start }} in ${label}.`;

export const secretName = (vendor, account) => (account === 0 ? vendor.name : `${vendor.name}-${account}`);

const ITEM_TAG = ' Item {{ index }} is {{ item }}.';

function realTask({ kind, account = 0, own, ...given }, tag) {
  const options = { ...given, when: conditionText(given), ...own };
  if (KINDS[kind]?.make) return KINDS[kind].make(options);
  const vendor = vendorOf(kind);
  const credentials = account > 0 && { credentials: secretName(vendor, account) };
  return vendor.tasks[kind].make({ ...options, ...credentials }, tag, account);
}

/** Tasks with the ids `GROUP.TASK` are a mapped group. Each of them is given its `forEach` and `maxActiveItems`. */
function realDag({ id, tasks, startOn, ...options }, label) {
  const made = {};
  for (const [task, spec] of Object.entries(tasks)) {
    const [outer, inner] = task.split('.');
    const { forEach, maxActiveItems, ...member } = spec;
    const real = realTask(
      inner ? member : spec,
      tagFor(label) + (forEach ? ITEM_TAG : '') + (startOn ? EVENT_TAG : ''),
    );
    const members = inner && { ...made[outer]?.group.tasks, [inner]: real };
    made[outer] = members ? group({ forEach, maxActiveItems, tasks: members }) : real;
  }
  return dag(id, { ...options, startOn: startOn?.map(realSource), tasks: made });
}

/**
 * Synthesizes one version of an app: `dags` as plain data, a `label`, and any other props of `Relatch`. `code` replaces
 * handlers' bundles, by name.
 */
export function buildStack({ label = 'v1', dags, ...props }, code = {}) {
  const folder = synthesize({ ...props, dags: dags.map((each) => realDag(each, label)) }, (stack) => {
    // In every version, so that a deployment takes away nothing that a vendor runs.
    for (const vendor of VENDORS) vendor.addToStack?.(stack);
  });
  const { Resources } = JSON.parse(readFileSync(join(folder, 'Test.template.json'), 'utf8'));
  for (const [handler, source] of Object.entries(code)) {
    const found = Object.values(Resources).find((each) => each.Properties?.FunctionName === `relatch-${handler}`);
    if (!found) continue;
    const { Code } = found.Properties;
    writeFileSync(join(folder, `asset.${Code.S3Key.replace('.zip', '')}`, 'index.js'), source);
  }
  return { label, dags, ...props, folder, remove: () => rmSync(folder, { recursive: true, force: true }) };
}

export function bundle(entry) {
  return buildSync({ ...HANDLER_BUILD, entryPoints: [entry], write: false }).outputFiles[0].text;
}
