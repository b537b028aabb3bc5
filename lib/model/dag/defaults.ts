import * as z from 'zod';
import { Refusal } from '../errors.js';
import { own } from '../json.js';
import { parseOrRefuse, strictKeys } from '../parsing.js';
import { settingsShape, type Task, type TaskDefaults } from './task.js';

/** Each vendor's options, by the vendor's name. A connector's task file adds its own. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface VendorOptions {}

/** Options for every task, and under a vendor's name for that vendor's tasks. */
export type DagDefaults = TaskDefaults & {
  [Vendor in keyof VendorOptions]?: TaskDefaults & Partial<VendorOptions[Vendor]>;
};

/**
 * The built-in vendors that have a secret. Dags often share their `defaults`, so these keys are also taken in a dag
 * that has no such task.
 */
const builtInVendors = new Set<string>();

/** For a built-in vendor's task file, beside its addition to `VendorOptions`. No secret fits two of these vendors. */
export function declareVendor(name: keyof VendorOptions): void {
  builtInVendors.add(name);
}

type Tasks = Record<string, Task>;
type Options = Record<string, unknown>;

const keyOf = (task: Task | undefined) => task?.defaultsKey ?? task?.vendor;

/** The tasks with their vendor's defaults under their own options, and the defaults that are left for every task. */
export function applyVendorDefaults(subject: string, tasks: Tasks, given: unknown): [Tasks, TaskDefaults] {
  const vendors = [
    ...new Set([...[...builtInVendors].sort(), ...Object.values(tasks).flatMap((task) => keyOf(task) ?? [])]),
  ];
  const ofVendor = z.record(z.string(), z.unknown(), "give an object of that vendor's options").optional();
  const shape = { ...Object.fromEntries(vendors.map((vendor) => [vendor, ofVendor])), ...settingsShape };
  parseOrRefuse(z.object({ defaults: strictKeys(shape).optional() }), { defaults: given }, 'InvalidDag', subject);

  const [general, byVendor] = splitSettings(given ?? {});
  const vendorDefaults = (vendor: string | undefined) => splitSettings((vendor && own(byVendor, vendor)) ?? {});
  const sharers = new Set<string>();
  const unused = new Set(vendors.flatMap((vendor) => unusedKeys(vendor, vendorDefaults(vendor)[1], tasks)));
  if (unused.size > 0) {
    throw new Refusal('InvalidDag', `${subject}: no task of this dag has the option ${[...unused].join(' or ')}.`);
  }

  const filled = Object.entries(tasks).map(([id, task]) => {
    if (typeof task?.connector !== 'string') return [id, task];
    const [settings, options] = vendorDefaults(keyOf(task));
    const chosen = { ...settings, ...task.settings };
    if (task.vendor && builtInVendors.has(task.vendor) && !chosen.credentials) sharers.add(task.vendor);
    return [id, { ...withVendorOptions(task, options), settings: chosen }];
  });
  if (general.credentials !== undefined && sharers.size > 1) throw sharedSecret(subject, general, [...sharers]);
  return [Object.fromEntries(filled), general];
}

/** Defaults from further out may follow, and go under these. */
function withVendorOptions(task: Task, options: Options): Task {
  const { vendorDefaults: inner } = task;
  if (!inner || Object.keys(options).length === 0) return task;
  const vendorDefaults = {
    takenKeys: (outer: Options) => inner.takenKeys({ ...outer, ...options }),
    apply: (outer: Options) => inner.apply({ ...outer, ...options }),
  };
  return { ...task, ...inner.apply(options), vendorDefaults };
}

function splitSettings(given: unknown): [TaskDefaults, Options] {
  const entries = Object.entries(Object(given)).filter(([, value]) => value !== undefined);
  const settings = entries.filter(([key]) => Object.hasOwn(settingsShape, key));
  return [Object.fromEntries(settings), Object.fromEntries(entries.filter((entry) => !settings.includes(entry)))];
}

/** A vendor may have several kinds of task, each of which takes the options that it knows. */
function unusedKeys(vendor: string, options: Options, tasks: Tasks): string[] {
  const ofVendor = Object.values(tasks).filter((task) => keyOf(task) === vendor);
  if (ofVendor.length === 0) return [];
  const taken = ofVendor.flatMap((task) => task.vendorDefaults?.takenKeys(options) ?? []);
  return Object.keys(options).flatMap((key) => (taken.includes(key) ? [] : [`defaults.${vendor}.${key}`]));
}

function sharedSecret(subject: string, { credentials }: TaskDefaults, vendors: string[]): Refusal {
  return new Refusal(
    'InvalidDag',
    `${subject}: defaults.credentials gives one secret to its ${vendors.join(' and ')} tasks, and no secret fits more than one vendor. ` +
      `Put it under its vendor, as in defaults: { ${vendors.find((vendor) => credentials?.includes(vendor)) ?? vendors[0]}: { credentials: '${credentials}' } }.`,
  );
}
