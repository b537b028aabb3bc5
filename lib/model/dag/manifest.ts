import { Refusal } from '../errors.js';
import type { StartSource } from '../events/sources.js';
import type { AlertEvent, Destination } from '../format/alerts.js';
import type { JsonObject } from '../json.js';
import { own } from '../json.js';
import type { Condition } from '../template/condition.js';
import type { ForEach } from '../template/list.js';
import type { Uses } from '../template/uses.js';
import type { Home, TaskGrants, TaskValues } from './grants.js';
import type { GraphNode } from './graph.js';
import { isItem, nodeIdOf } from './ids.js';
import type { ParamRule } from './params.js';
import type { TaskKind, TaskSettings } from './task.js';

export interface TaskSpec extends GraphNode {
  connector: string;
  kind: TaskKind;
  /** The ids that it had in earlier deployments. None is a task now, or another task's former id. */
  renamedFrom?: string[];
  settings: TaskSettings;
  options: JsonObject;
  /** They lie over the run's. */
  params?: JsonObject;
  /** The `when` of each group that it is in, outermost first, and its own. */
  conditions?: Condition[];
  /** Present only at synthesis. */
  grants?: TaskGrants;
  /** Present only at synthesis. */
  values?: TaskValues;
  /** Present only at synthesis. */
  home?: () => Home;
  /** The names of the secrets that its code is given. */
  secrets?: readonly string[];
  uses: Uses;
}

/** The `forEach` of a task or a group. */
export interface MappingSpec {
  list: ForEach;
  maxActiveItems: number;
  /** The conditions that are the same for every item, and so are read once, before the list. */
  conditions: Condition[];
  /** What those and the list read. */
  uses: Uses;
}

/** A checked dag: plain data, with every default filled in and its tasks upstream first. */
export interface Dag {
  readonly id: string;
  readonly description?: string;
  readonly tags?: readonly string[];
  readonly schedule?: string;
  readonly startOn?: readonly StartSource[];
  readonly timeZone: string;
  /** Each param's default, which is null for a required one. */
  readonly params: JsonObject;
  readonly paramRules?: Record<string, ParamRule>;
  readonly maxActiveRuns: number;
  readonly catchup: boolean;
  /** In epoch milliseconds. */
  readonly startDate?: number;
  readonly endDate?: number;
  readonly startPaused?: boolean;
  readonly alertOn?: readonly AlertEvent[];
  readonly notify?: readonly Destination[];
  readonly lateAfterSeconds?: number;
  readonly timeoutSeconds?: number;
  readonly tasks: readonly TaskSpec[];
  /** By the `mapping` of their tasks. */
  readonly mappings?: Record<string, MappingSpec>;
}

/** All that a Relatch deploys as data beside its handlers. */
export interface Manifest {
  name: string;
  dags: Dag[];
  /** The dags that some task waits for or triggers. */
  awaitedDags: string[];
  /** Each pool's size. */
  pools?: Record<string, number>;
  /** It changes when any task's pool does. */
  poolLayout?: string;
  /** Where the alerts of a dag go that does not say. */
  notify?: Destination[];
  /** Those, and every dag's own. */
  destinations?: Destination[];
  /** Whether the user's own connectors are deployed too. */
  hasConnectors: boolean;
  /** Whether vendors have an address at which to wake tasks. */
  webhooks?: boolean;
}

/** The manifest without its dags, which every function reads as it starts. */
export type DeploymentSettings = Omit<Manifest, 'dags'>;

export const SETTINGS_FILE = 'relatch.json';
export const DAG_IDS_FILE = 'dag-ids.json';
export const CONNECTORS_FILE = 'connectors.js';

/** In hexadecimal, because ids may differ by case alone, which some disks ignore, and a person may type any text. */
export function dagFile(id: string): string {
  return `dag-${Buffer.from(id).toString('hex')}.json`;
}

/** The manifest as files, by name. Each dag has its own, so that a poll reads no other. */
export function manifestFiles({ dags, ...settings }: Manifest): [string, unknown][] {
  const ids = dags.map(({ id }) => id);
  return [[SETTINGS_FILE, settings], [DAG_IDS_FILE, ids], ...dags.map((dag): [string, Dag] => [dagFile(dag.id), dag])];
}

export function findDag<Known extends { id: string }>(dags: readonly Known[], id: string): Known {
  const found = dags.find((dag) => dag.id === id);
  if (found) return found;
  throw new Refusal('UnknownDag', `There is no dag "${id}". The dags are ${dags.map((dag) => dag.id).join(', ')}.`);
}

/** The deployed task that an id names, or whose item it names. */
export function findSpec(dag: Dag | undefined, id: string): TaskSpec | undefined {
  const nodeId = nodeIdOf(id);
  return dag?.tasks.find((spec) => spec.id === nodeId);
}

export function mappingOf(dag: Dag, { mapping }: GraphNode): MappingSpec | undefined {
  return mapping === undefined ? undefined : own(dag.mappings ?? {}, mapping);
}

export function checkTaskId(dag: string, graph: readonly GraphNode[], task: string): void {
  if (graph.some(({ id }) => id === task)) return;
  if (isItem(task)) throw new Refusal('UnknownTask', `"${task}" is an item, and only a whole task can be named here.`);
  const ids = graph.map(({ id }) => id).join(', ');
  throw new Refusal('UnknownTask', `Dag "${dag}" has no task "${task}". Its tasks are ${ids}.`);
}

/** The form that a credential's or var's name takes in an environment variable. */
export function environmentName(name: string): string {
  return name.toUpperCase().replaceAll('-', '_');
}

/** The names of all the secrets that the dags' tasks use. */
export function secretsNamedBy(dags: readonly Dag[]): string[] {
  const tasks = dags.flatMap((dag) => dag.tasks);
  return [...new Set(tasks.flatMap(({ settings, secrets = [] }) => [settings.credentials ?? [], secrets].flat()))];
}
