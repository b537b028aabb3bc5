import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';

// The models and tests in dbt's run_results.json, which dbt Cloud and dbt Core both write.

const MOST_FAILED_MODELS = 100;
const MOST_MESSAGES = 5;
/** The failed models that are named share this, which leaves room in a task's error for their ids. */
const MESSAGES_LENGTH = 1400;

const FAILURES = ['error', 'fail', 'runtime error', 'partial success'];
const USUAL_COUNTS = { success: 0, error: 0, skipped: 0, pass: 0, fail: 0, warn: 0 };

export const nodeSchema = z.object({ unique_id: z.string(), status: z.string(), message: z.string().nullish() });
export type DbtNode = z.output<typeof nodeSchema>;

const failedOf = (nodes: DbtNode[]) => nodes.filter(({ status }) => FAILURES.includes(status));

export function outputOfNodes(nodes: DbtNode[]): JsonObject {
  const counts = new Map(Object.entries(USUAL_COUNTS));
  for (const { status } of nodes) counts.set(status, (counts.get(status) ?? 0) + 1);
  const failedModels = failedOf(nodes)
    .slice(0, MOST_FAILED_MODELS)
    .map((node) => node.unique_id);
  return { counts: Object.fromEntries(counts), failedModels };
}

export function oneLine(text: string): string {
  return stripVTControlCharacters(text).replace(/\s+/g, ' ').trim();
}

/** The start of a message says what kind of error it is, and a traceback has its cause at the end. */
function bothEnds(text: string, length: number): string {
  const head = Math.floor(length / 4);
  return text.length > length ? `${text.slice(0, head)}…${text.slice(head - length)}` : text;
}

/** What failed, in sentences. */
export function describeFailures(nodes: DbtNode[]): string[] {
  const failed = failedOf(nodes);
  const shown = failed.slice(0, MOST_MESSAGES);
  const length = Math.floor(MESSAGES_LENGTH / shown.length);
  const named = shown.map(
    ({ unique_id, status, message }) => `${unique_id}: ${bothEnds(oneLine(message || status), length)}`,
  );
  const more = failed.length - named.length;
  return more > 0 ? [...named, `And ${more} more.`] : named;
}
