import { randomUUID } from 'node:crypto';
import { backOffSeconds } from '../../lib/model/job/time-limits.js';

export const JOB_SECONDS = 1800;

/** Asks until there is an answer, or gives nothing after so many seconds. An outage counts as "not yet". */
export async function until(time, seconds, ask) {
  const since = time.now();
  for (;;) {
    const isLast = time.now() - since >= seconds * 1000;
    const answer = await ask().catch((error) => {
      if (isLast || error.persistence !== 'passing') throw error;
    });
    if (answer || isLast) return answer;
    await time.sleep(backOffSeconds(since, time.now()));
  }
}

/** One attempt of a task, prepared as the job function would. */
export async function prepareAttempt({ connector, credentials, options, time }) {
  const [key, since] = [randomUUID(), time.now()];
  const call = () => ({
    credentials,
    signal: new AbortController().signal,
    now: time.now,
    key,
    since,
    timeoutSeconds: JOB_SECONDS,
  });
  const prepared = await connector.prepare(options, call());
  if (prepared.kind !== 'ready') throw new Error(prepared.error.message);
  const request = JSON.parse(JSON.stringify(prepared.request));
  let memo: unknown;

  const attempt = {
    request,
    call,
    submit: () => connector.submit(request, { ...call(), resend: false }),
    resend: () => connector.submit(request, { ...call(), resend: true }),
    find: () => connector.find(request, call()),
    resume: (id) => connector.resume({ id, request }, call()),
    cancel: (id) => connector.cancel({ id, request }, call()),

    /** What Relatch does without an id: it looks the job up, or sends again where the key is a guarantee. */
    async recover() {
      if (!connector.find || connector.isKeyed?.(request)) return (await attempt.resend()).job;
      return until(time, connector.lagSeconds ?? 60, async () => (await attempt.find())[0]);
    },
    async status(id) {
      const job = { id, request, startedAt: since, memo };
      const status = await connector.status(job, call());
      memo = status.memo ?? memo;
      if (status.stalled) await connector.resume(job, call());
      return status;
    },
    end: (id, seconds = JOB_SECONDS) =>
      until(time, seconds, async () => {
        const status = await attempt.status(id);
        return status.state !== 'active' && status;
      }),
  };
  return attempt;
}
