import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import { SECOND } from '../../model/time/time.js';
import { listOf } from '../kit/http.js';
import { ask, type DbtCall, STATUS } from './api.js';
import { buildsOrTests } from './commands.js';
import type { DbtNode } from './nodes.js';
import { describeFailures, nodeSchema, oneLine, outputOfNodes } from './nodes.js';

// What a run did, from its steps and their artifacts. These can be missing, late or huge, so nothing here throws, and
// nothing is waited for beyond a few seconds.

/** For one request, and also the time after which no further one is begun. */
const PATIENCE = 5 * SECOND;
const LOG_LENGTH = 1000;

const stepSchema = z.object({ index: z.int(), name: z.string(), status: z.unknown(), logs: z.string().nullish() });
const stepsSchema = z.object({ data: z.object({ run_steps: listOf(stepSchema) }) });
type Step = z.output<typeof stepSchema>;

const resultsSchema = z.object({ results: listOf(nodeSchema, 50_000) });

export interface Results {
  /** Absent unless the results of every step could be read. */
  output?: JsonObject;
  /** What failed, in sentences. */
  failures: string[];
}

export async function resultsOf(call: DbtCall, runId: string): Promise<Results> {
  const until = call.now() + PATIENCE;
  const read = async <T>(path: string, query: Record<string, string | number | undefined>, schema: z.ZodType<T>) => {
    if (call.now() >= until) return undefined;
    const reply = await ask(call, 'GET', `/runs/${runId}/${path}`, { query, timeoutMs: PATIENCE }).catch(() => {});
    return reply?.ok ? reply.match(schema) : undefined;
  };
  const steps = (await read('', { include_related: '["run_steps"]' }, stepsSchema))?.data.run_steps ?? [];
  const built = steps.filter(
    ({ name, status }) => buildsOrTests(name) && (status === STATUS.success || status === STATUS.error),
  );
  // Without a step, dbt Cloud gives the last one's file. The last is read first, as it is the one that failed.
  const indexes = steps.length > 0 ? built.map(({ index }) => index).sort((a, b) => b - a) : [undefined];

  const files: DbtNode[][] = [];
  for (const step of indexes) {
    const file = await read('artifacts/run_results.json', { step }, resultsSchema);
    if (!file) break;
    files.unshift(file.results);
  }
  const nodes = files.flat();
  const failures = describeFailures(nodes);
  return {
    output: steps.length > 0 && files.length === indexes.length ? outputOfNodes(nodes) : undefined,
    failures: failures.length > 0 ? failures : describeStep(steps),
  };
}

/** For a failure outside any model, as of a clone or a compilation, or one whose results could not be read. */
function describeStep(steps: Step[]): string[] {
  const step = steps.findLast(({ status }) => status === STATUS.error);
  if (!step) return [];
  const log = oneLine(step.logs?.slice(-LOG_LENGTH) ?? '');
  return [`Step ${step.index} failed: ${step.name}`, ...(log ? [`Its log ends: ${log}`] : [])];
}
