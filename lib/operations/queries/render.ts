import type { DeployedStack } from '../../client/deployed-stack.js';
import { type RenderedTasks, type RenderRequest, renderedTasksSchema } from '../../model/format/api.js';
import type { RunRequest } from '../../model/format/inputs.js';
import { planStart } from '../start.js';

export interface RenderDocument {
  dag: string;
  logicalDate: string;
  tasks: RenderedTasks['tasks'];
}

/** The job function does the filling, since it has the vars and the connectors. It answers a page of tasks at a time. */
export async function readRendered(
  request: Pick<RunRequest, 'date' | 'params'> & { dag: string },
  stack: DeployedStack,
): Promise<RenderDocument> {
  const { dag, runId, logicalDate } = await planStart(stack, { ...request, requestId: 'render' }, 'period');
  const { params = {} } = request;
  const tasks = {};
  for (let from: number | undefined = 0; from !== undefined; ) {
    const asked: RenderRequest = { op: 'render', dag, runId, logicalDate, params, from };
    const page = renderedTasksSchema.parse(await stack.aws.ask('job', asked));
    Object.assign(tasks, page.tasks);
    from = page.next;
  }
  return { dag, logicalDate, tasks };
}
