import * as z from 'zod';
import type { JobStatus } from '../connector.js';
import { buildsOrTests } from '../dbt/commands.js';
import { describeFailures, nodeSchema, outputOfNodes } from '../dbt/nodes.js';

const resultsSchema = z.object({ results: z.array(nodeSchema) });
const SELECTING = /^(-s|-m|--(select|models|selector|exclude)(=.*)?)$/;

/** Turns the results that the launcher passes on into the output and the error that `dbtCloudJob` gives. */
export function withDbtResults(status: JobStatus, args: string[] = []): JobStatus {
  if (status.state !== 'succeeded' && status.state !== 'failed') return status;
  const nodes = resultsSchema.safeParse(status.output).data?.results;
  if (!nodes) return status;
  // Other commands leave results too, but misleading ones.
  if (!buildsOrTests(`dbt ${args[0]}`)) return { ...status, output: {} };
  const output = outputOfNodes(nodes);
  if (status.state === 'failed') {
    const message = [status.error.message, ...describeFailures(nodes)].join('\n');
    return { ...status, output, error: { ...status.error, message } };
  }
  // dbt only warns of a selection that matches nothing, and exits with 0.
  if (nodes.length > 0 || !args.some((word) => SELECTING.test(word))) return { ...status, output };
  const message = `The selection matches nothing, so this did nothing: dbt ${args.filter((word) => !word.startsWith('--vars=')).join(' ')}`;
  return { ...status, output, state: 'failed', verdict: 'final', error: { name: 'NothingSelected', message } };
}
