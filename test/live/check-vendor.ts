import { TIME_LIMITS } from '../../lib/model/job/time-limits.js';
import { prepareAttempt, until } from './attempt.js';
import { losingReply } from './proxy.js';

const verdict = (assumption, held, detail?) => ({ assumption, held, detail });

/**
 * Runs two jobs at a vendor, and yields each assumption with `held`: true, false, or undefined if it could not be tested.
 * `setting` is the vendor's entry, with `credentials`, the task's `options`, `time` as `{ now, sleep(seconds) }`, and
 * `quietSeconds`: how long to watch for a job that should not come.
 */
export async function* checkVendor(setting) {
  const { connector, credentials, options, time, assumptions } = setting;
  await connector.check({ credentials, signal: new AbortController().signal, now: time.now }, [options]);
  yield verdict('The secret passes the credentials check', true);

  const first = yield* loseReplyAndReconnect(setting);
  if (!first) return;
  for (const [assumption, holds] of Object.entries(assumptions)) yield verdict(assumption, await holds(first));
  yield* interruptAnother(setting, first);
}

async function* loseReplyAndReconnect(setting) {
  const { connector, submitPath, time } = setting;
  const attempt = await prepareAttempt(setting);
  const { lost, error } = await losingReply(submitPath, attempt.submit);
  if (!lost) throw error ?? new Error('The proxy saw no submit.');
  if (lost.status >= 300) throw new Error(`The submit was answered with ${lost.status}.`);

  const lostAt = time.now();
  const job = await attempt.recover();
  const took = `${job ? 'found' : 'given up'} after ${Math.round((time.now() - lostAt) / 1000)} s`;
  yield verdict('A job whose reply was lost is found before Relatch would start another', job !== undefined, took);
  if (!job) return undefined;

  const { id } = job;
  if (!setting.namesNoJob) yield verdict('It is the job that the lost reply named', lost.text.includes(id), id);
  const status = await attempt.end(id);
  const hasSucceeded = status?.state === 'succeeded';
  yield verdict(
    'From its id alone, it is followed to its success',
    hasSucceeded,
    status ? (status.error ?? status).message : 'still running',
  );
  if (!hasSucceeded) return undefined;
  if (connector.find && !connector.isKeyed?.(attempt.request)) {
    yield verdict('It is still found once it is over', (await attempt.find())[0]?.id === id);
  }
  return { attempt, id, status };
}

async function* interruptAnother(setting, first) {
  const { connector, time } = setting;
  const attempt = await prepareAttempt(setting);
  if (connector.find && !connector.isKeyed?.(attempt.request)) {
    yield verdict('A new attempt does not take that job for its own', (await attempt.find()).length === 0);
  }
  const submitted = await attempt.submit();
  const job = submitted.kind === 'accepted' ? await attempt.recover() : submitted.job;
  yield verdict('A new attempt starts a new job', job !== undefined && job.id !== first.id, submitted.error?.message);
  if (!job) return;

  const { state, uncancellable } = await attempt.status(job.id);
  if (state !== 'active') {
    yield verdict('A running job can be interrupted', undefined, 'the job was over too soon');
  } else if (uncancellable) {
    await attempt.resume(job.id);
    yield verdict('A second trigger leaves a running job alone', (await attempt.end(job.id))?.state === 'succeeded');
    const next = await prepareAttempt(setting);
    const queued = await until(time, setting.quietSeconds, async () => (await next.find())[0]);
    yield verdict('No other job follows from that trigger', !queued, `watched for ${setting.quietSeconds} s`);
  } else {
    await attempt.cancel(job.id);
    const end = await attempt.end(job.id, TIME_LIMITS.cancel / 1000);
    const held = end?.state === 'succeeded' ? undefined : end?.state === 'cancelled';
    yield verdict('A cancel ends a running job as cancelled', held, `the job is ${end?.state ?? 'still running'}`);
  }
}
