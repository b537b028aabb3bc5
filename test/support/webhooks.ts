import { urlEvent } from '../../lib/local/lambda/function-url.js';

/** What each vendor posts when a stand-in's job has ended. */
export const DELIVERIES = {
  airbyte: ({ id, state }) => ({ text: 'A sync ended', data: { jobId: Number(id), success: state === 'succeeded' } }),
  databricks: ({ id, state }) => ({
    event_type: state === 'succeeded' ? 'jobs.on_success' : 'jobs.on_failure',
    workspace_id: '1',
    run: { run_id: id },
  }),
  dbt: ({ id }) => ({ accountId: 1, eventType: 'job.run.completed', data: { runId: id } }),
  fivetran: ({ request }) => ({
    event: 'sync_end',
    connector_id: request.connectionId,
    data: { status: 'SUCCESSFUL' },
  }),
};

/** Posts to a webhook address without a socket, so that a virtual clock stands still meanwhile. */
export async function postInProcess(engine, url: string, body: object) {
  const event = urlEvent('POST', new URL(url).pathname, Buffer.from(JSON.stringify(body)));
  const path = `/2015-03-31/functions/${engine.name}-webhook/invocations`;
  return JSON.parse((await engine.request({ path, headers: {}, body: JSON.stringify(event) })).body);
}

/** Has a stand-in tell of each job's end a second later, unless `isLost` says so. Set its `plan` first. */
export function announceEnds({ clock, engine }, standIn, { vendor, url }, isLost = () => false) {
  const planOf = standIn.plan.bind(standIn);
  standIn.plan = (request) => {
    const plan = { ...planOf(request) };
    clock.after(Math.ceil(((plan.seconds ?? 0) + 1) * 1000), () => {
      const job = standIn.jobs.findLast((each) => each.plan === plan);
      if (job && !isLost()) postInProcess(engine, url, DELIVERIES[vendor](job)).finally(clock.hold());
    });
    return plan;
  };
}
