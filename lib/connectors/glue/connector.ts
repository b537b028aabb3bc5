import { errorInfo } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { defineConnector } from '../connector.js';
import { lasting } from '../connector-error.js';
import { type Located, located } from '../kit/aws-resource.js';
import { checkEach } from '../kit/check.js';
import { GlueApi, glueFailure, hasMarker } from './api.js';
import { argumentName, type GlueOptions, JOB, MARKER, optionsSchema } from './options.js';
import { latestRunOf, runUrl, statusOf } from './status.js';

export interface GlueRequest {
  job: Located;
  /** The fields of `StartJobRun`, less the job's name. */
  start: JsonObject;
}

const AT_LIMIT = ['ConcurrentRunsExceededException', 'ResourceNumberLimitExceededException'];
const REJECTIONS = new Map([
  ['EntityNotFoundException', 'UnknownJob'],
  ['InvalidInputException', 'JobRejected'],
  ['ValidationException', 'JobRejected'],
]);

/** Runs a Glue job once. The attempt's key is one of the run's arguments. */
export const glueConnector = defineConnector<GlueOptions, GlueRequest>({
  name: 'glue',
  options: optionsSchema,
  lagSeconds: 120,

  async prepare({ name, arguments: given = {}, request }, { key }) {
    const values = Object.entries(given).map(([argument, value]) => [argumentName(argument), String(value)]);
    const Arguments = { ...Object.fromEntries(values), [MARKER]: key };
    return { kind: 'ready', request: { job: located(JOB, name), start: { ...request, Arguments } } };
  },

  async submit({ job, start }, { signal }) {
    try {
      const id = await new GlueApi(job, signal).start(start);
      return { kind: 'started', job: { id, url: runUrl(job, id) } };
    } catch (error) {
      const { name, message: said } = errorInfo(error);
      const message = `Glue did not start job ${job.name}: ${said}`;
      if (AT_LIMIT.includes(name))
        return { kind: 'busy', action: 'wait', error: { name: 'ConcurrencyLimit', message } };
      const rejection = REJECTIONS.get(name);
      if (!rejection) throw glueFailure(error);
      return { kind: 'rejected', error: { name: rejection, message } };
    }
  },

  async find({ job }, { key, since, signal }) {
    const runs = await new GlueApi(job, signal).runsSince(since);
    return runs.flatMap((run) => (run.Id && hasMarker(run, key) ? [{ id: run.Id, url: runUrl(job, run.Id) }] : []));
  },

  status: statusOf,

  cancel: (job, { signal }) => new GlueApi(job.request.job, signal).stop(latestRunOf(job)),

  check: ({ signal }, tasks) =>
    checkEach(
      tasks.map(({ name }) => name),
      async (name) => {
        if (!(await new GlueApi(located(JOB, name), signal).job()))
          throw lasting('UnknownJob', `Glue has no job ${name}.`);
      },
    ),
});
