import { own } from '../json.js';

// The names that a template can read.

const DAYS = ['ds', 'ds_nodash'] as const;
const DATES = [...DAYS, 'ts', 'ts_nodash', 'logical_date', 'data_interval_start', 'data_interval_end'] as const;
export type DateName = (typeof DATES)[number];

/** The names that stand alone, each with the field of `TemplateValues` that it reads. */
const SIMPLE_NAMES = {
  dag_id: 'dagId',
  task_id: 'taskId',
  run_id: 'runId',
  index: 'index',
  is_latest: 'isLatest',
  last_success: 'lastSuccess',
} as const;

export type Source =
  | { kind: 'date'; name: DateName }
  | { kind: (typeof SIMPLE_NAMES)[keyof typeof SIMPLE_NAMES] }
  | { kind: 'var'; name: string }
  | { kind: 'param'; name: string; path: string[] }
  | { kind: 'item' | 'event'; path: string[] }
  /** `task` is as it was written, which inside a group may be a short name. */
  | { kind: 'jobId' | 'state'; task: string }
  | { kind: 'output' | 'outputs'; task: string; path: string[] };

export const NAMES = `${[...DATES, ...Object.keys(SIMPLE_NAMES)].join(', ')}, item, event, params.NAME, vars.NAME, tasks.ID.state, tasks.ID.jobId, tasks.ID.output.FIELD and tasks.ID.outputs`;

/** `run_id` is left out, because Databricks has a reference of that name. */
export function startsWithOurName(inner: string): boolean {
  const [root = ''] = /\w+/.exec(inner) ?? [];
  const roots = [...DATES, ...Object.keys(SIMPLE_NAMES), 'item', 'event', 'params', 'vars', 'tasks'];
  return root !== 'run_id' && roots.includes(root);
}

/** Whether its value comes from a person or from their data, and so may hold anything. */
export function isUsersValue({ kind }: Source): boolean {
  return ['param', 'var', 'item', 'event', 'output', 'outputs'].includes(kind);
}

/** `a.b[0]['c d']` as its four steps, or none if it is anything else. */
function parsePath(text: string): string[] {
  const dotted = `.${text}`;
  const steps = [...dotted.matchAll(/\.([\w-]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\]/gy)];
  if (steps.map((step) => step[0]).join('') !== dotted) return [];
  return steps.map((step) => step[1] ?? step[2] ?? step[3] ?? step[4] ?? '');
}

export function parseSource(text: string): Source | undefined {
  const [root = '', ...steps] = parsePath(text);
  if (root === 'item' || root === 'event') return { kind: root, path: steps };
  if (root === 'tasks') return parseTaskSource(steps);
  const [name, ...path] = steps;
  if (name === undefined) {
    const [date, kind] = [DATES.find((known) => known === root), own(SIMPLE_NAMES, root)];
    return date ? { kind: 'date', name: date } : kind && { kind };
  }
  if (root === 'params') return { kind: 'param', name, path };
  return root === 'vars' && path.length === 0 ? { kind: 'var', name } : undefined;
}

/** The id of a task in a group has dots too, so it reaches as far as the first step that is a task's field. */
function parseTaskSource(steps: string[]): Source | undefined {
  for (let at = 1; at < steps.length; at++) {
    const [task, kind, path] = [steps.slice(0, at).join('.'), steps[at], steps.slice(at + 1)];
    if (kind === 'output' || kind === 'outputs') return { kind, task, path };
    if ((kind === 'jobId' || kind === 'state') && path.length === 0) return { kind, task };
  }
  return undefined;
}
