import assert from 'node:assert/strict';
import { ConnectionReset } from '../../local/engine.js';
import type { Decision } from '../../model/format/attempt.js';
import type { TaskDocument } from '../../model/run/documents.js';
import { DAY, SECOND } from '../../model/time/time.js';
import type { Outcome } from '../kit/stand-in.js';
import { type Disturbance, POLL_SECONDS, TIMEOUT_SECONDS, type Trial } from './trial.js';
import type { Ability } from './vendor.js';

// The rows of the job rule's decision table in order, then stopping and timeouts.

interface Case {
  name: string;
  /** It is left out for a vendor that lacks this. */
  needs?: Ability;
  steps(trial: Trial): Promise<void>;
}

const reset = () => Promise.reject(new ConnectionReset());
const refusal = (status: number) => async () => Response.json({ message: 'The suite refused this.' }, { status });
const page = async () => new Response('<html>One moment, please.</html>', { headers: { 'content-type': 'text/html' } });

const OUTAGES: Record<string, () => Promise<Response>> = {
  'no answer': reset,
  'a 500': refusal(500),
  'a 429': refusal(429),
  'refused credentials': refusal(401),
  'a web page': page,
};

/** Longer than a look-up waits for a late job, with a `lagSeconds` of up to four minutes. */
const LONG_OUTAGE_SECONDS = 360;
/** Within the time that a sender is assumed to live, so that it holds for any `lagSeconds`. */
const LATE_SECONDS = 15;
const RETENTION_SECONDS = (100 * DAY) / SECOND;

/** The task ends in this state, and the ledger has just one job: the task's. */
async function endsWithOneJob(trial: Trial, state: TaskDocument['state'], ...decisions: Decision[]) {
  const task = await trial.endedWith(1);
  assert(task.state === state, `The task should have ended as ${state}.`);
  assert(task.jobId === trial.jobs[0]?.id, "The task's job id is not the one in the ledger.");
  assert(task.attempts.length === 1, 'The task spent an attempt on something that was not a failed job.');
  assert(task.decision && decisions.includes(task.decision), `The decision should be ${decisions.join(' or ')}.`);
  return task;
}

/** The task is following this job, and has not taken it for over. */
async function follows(trial: Trial, id: string): Promise<void> {
  const { state, jobId } = await trial.task();
  assert(state === 'running' && jobId === id, `Job ${id} is running, and the task should be following it.`);
}

/** One more attempt follows the job that is over, as a new job or a repair of it, and decides the task. */
async function triesOnceMore(trial: Trial, first: string): Promise<TaskDocument> {
  const next = await trial.runningJob();
  trial.vendor.finish(next, 'succeeded');
  const decision = next === first ? 'repaired' : 'resubmitted';
  const task = await trial.endedWith(next === first ? 1 : 2);
  assert(task.state === 'succeeded', 'The task should have succeeded with its second attempt.');
  assert(task.decision === decision, `The decision should be ${decision}.`);
  assert(task.attempts.map(({ jobId }) => jobId).join() === [first, next].join(), 'Its attempts should keep both ids.');
  return task;
}

async function started(trial: Trial, dag: Parameters<Trial['start']>[0]): Promise<string> {
  await trial.start(dag);
  return trial.runningJob();
}

/** The vendor takes the submit, its job may end at once, and the connector gets `reply` in place of the id. */
function withoutId(trial: Trial, reply: Disturbance, outcome?: Outcome): Disturbance {
  return async (call) => {
    await call.send();
    if (outcome) for (const { id } of trial.running) trial.vendor.finish(id, outcome);
    return reply(call);
  };
}

export async function plainRun(trial: Trial): Promise<void> {
  const id = await started(trial, 'plain');
  await follows(trial, id);
  trial.vendor.finish(id, 'succeeded');
  await endsWithOneJob(trial, 'succeeded', 'submitted');
}

const NO_ID: Case[] = [
  {
    name: 'adopts a running job after a crash between the submit and storing its id',
    async steps(trial) {
      trial.onSubmit = withoutId(trial, ({ kill }) => {
        kill();
        return reset();
      });
      const id = await started(trial, 'retrying');
      await trial.pass(POLL_SECONDS);
      trial.hasStarted(1);
      await follows(trial, id);
      trial.vendor.finish(id, 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'adopted');
    },
  },
  {
    name: 'adopts a job that has succeeded, when its submit was answered with a 504',
    async steps(trial) {
      trial.onSubmit = withoutId(trial, refusal(504), 'succeeded');
      await trial.start('retrying');
      await endsWithOneJob(trial, 'succeeded', 'adopted');
    },
  },
  {
    name: 'adopts a job that has failed, when the reply to its submit was lost',
    async steps(trial) {
      trial.onSubmit = withoutId(trial, reset, 'failed');
      await trial.start('plain');
      const { error } = await endsWithOneJob(trial, 'failed', 'adopted');
      assert(error?.name !== 'OutcomeUnknown', "The task should have failed with its job's error.");
    },
  },
  {
    name: 'makes one job of a submit that reaches the vendor after its sender gave up',
    async steps(trial) {
      trial.onSubmit = ({ sleep, send }) => {
        sleep(LATE_SECONDS * SECOND)
          .then(send)
          .catch(() => {});
        return reset();
      };
      await trial.start('retrying');
      await trial.pass(LATE_SECONDS);
      trial.vendor.finish(await trial.runningJob(), 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'adopted', 'submitted');
    },
  },
  {
    name: 'sends a submit again when it never reached the vendor',
    async steps(trial) {
      trial.onSubmit = reset;
      trial.vendor.finish(await started(trial, 'plain'), 'succeeded');
      // A resend counts as an adoption where the vendor does not show whether its job is new.
      await endsWithOneJob(trial, 'succeeded', 'submitted', 'adopted');
    },
  },
];

const WITH_ID: Case[] = [
  {
    name: 'reconnects to a running job after a crash',
    async steps(trial) {
      const id = await started(trial, 'plain');
      await trial.crash();
      await trial.start();
      await follows(trial, id);
      trial.vendor.finish(id, 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'reconnected');
    },
  },
  {
    name: 'keeps polling a job whose status it does not know',
    needs: 'statuses',
    async steps(trial) {
      const id = await started(trial, 'retrying');
      trial.vendor.reportStatus(id, 'HIBERNATING');
      await trial.pass(POLL_SECONDS);
      await follows(trial, id);
      trial.vendor.reportStatus(id);
      trial.vendor.finish(id, 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'submitted');
    },
  },
  {
    name: 'takes the result of a job that succeeded during a crash, and from then on asks the vendor nothing',
    async steps(trial) {
      const id = await started(trial, 'plain');
      await trial.crash();
      trial.vendor.finish(id, 'succeeded');
      await trial.pass(LATE_SECONDS);
      await trial.start();
      const { output } = await endsWithOneJob(trial, 'succeeded', 'already_succeeded');
      const { calls } = trial;
      await trial.start();
      assert.deepEqual((await endsWithOneJob(trial, 'succeeded', 'already_succeeded')).output, output);
      assert(trial.calls === calls, 'The vendor was asked about a stored success.');
    },
  },
  ...(['failed', 'cancelled'] as const).map(
    (outcome): Case => ({
      name: `makes a new attempt when the job ended as ${outcome} during a crash`,
      needs: outcome === 'cancelled' ? 'statuses' : undefined,
      async steps(trial) {
        const id = await started(trial, 'plain');
        await trial.crash();
        trial.vendor.finish(id, outcome);
        await trial.pass(LATE_SECONDS);
        await trial.start();
        const { attempts } = await triesOnceMore(trial, id);
        assert(attempts[0]?.state === outcome, `The first attempt should have ended as ${outcome}.`);
      },
    }),
  ),
  {
    name: 'makes a new attempt when the vendor has forgotten the job, months after a crash',
    needs: 'forget',
    async steps(trial) {
      const id = await started(trial, 'plain');
      await trial.crash();
      trial.vendor.finish(id, 'succeeded');
      await trial.pass(RETENTION_SECONDS);
      trial.vendor.forget(id);
      await trial.start();
      const { attempts } = await triesOnceMore(trial, id);
      assert(attempts[0]?.state === 'lost', 'The first attempt should have ended as lost.');
    },
  },
  {
    name: "ends as OutcomeUnknown when the vendor has forgotten the job, under ifLost: 'fail'",
    needs: 'forget',
    async steps(trial) {
      const id = await started(trial, 'careful');
      trial.vendor.finish(id, 'succeeded');
      trial.vendor.forget(id);
      const { error } = await endsWithOneJob(trial, 'failed', 'submitted');
      assert(error?.name === 'OutcomeUnknown', "The task's error should be OutcomeUnknown.");
    },
  },
];

const NO_ANSWER: Case[] = [
  {
    name: 'spends no attempt on a submit that is answered with a 429',
    async steps(trial) {
      trial.onSubmit = refusal(429);
      trial.vendor.finish(await started(trial, 'plain'), 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'submitted', 'adopted');
    },
  },
  {
    name: 'takes no failed look-up for proof that an unanswered submit started nothing',
    async steps(trial) {
      const outages = Object.values(OUTAGES);
      const goDown = () => {
        // Submits still get through, so that a wrong one shows in the ledger.
        trial.outage = (call) =>
          trial.isSubmit(call) ? call.send() : (outages[trial.calls % outages.length] ?? reset)();
        return reset();
      };
      trial.onSubmit = withoutId(trial, goDown, 'succeeded');
      await trial.start('retrying');
      await trial.pass(LONG_OUTAGE_SECONDS);
      trial.outage = undefined;
      await endsWithOneJob(trial, 'succeeded', 'adopted');
    },
  },
  {
    name: `keeps its job through ${Object.keys(OUTAGES).join(', ')}`,
    async steps(trial) {
      const id = await started(trial, 'retrying');
      for (const [what, outage] of Object.entries(OUTAGES)) {
        const { calls } = trial;
        trial.outage = outage;
        await trial.until(() => trial.calls > calls, `The task should have gone on asking, up to ${what}.`);
        const { state, attempts } = await trial.task();
        assert(
          state === 'running' && attempts[0]?.state === 'running',
          `The connector took ${what} for the job's end.`,
        );
      }
      trial.outage = undefined;
      trial.vendor.finish(id, 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'submitted');
    },
  },
];

const ENDING: Case[] = [
  {
    name: 'cancels the job when the run is stopped',
    needs: 'cancel',
    async steps(trial) {
      await started(trial, 'retrying');
      await trial.stop();
      await endsWithOneJob(trial, 'cancelled', 'submitted');
    },
  },
  {
    name: 'cancels the job of an unanswered submit when the run is stopped',
    needs: 'cancel',
    async steps(trial) {
      trial.onSubmit = withoutId(trial, reset);
      await started(trial, 'retrying');
      await trial.stop();
      await endsWithOneJob(trial, 'cancelled', 'adopted');
    },
  },
  {
    name: 'ends a job that has timed out before it tries again',
    needs: 'cancel',
    async steps(trial) {
      const id = await started(trial, 'retrying');
      await trial.pass(TIMEOUT_SECONDS - 1);
      await follows(trial, id);
      await trial.pass(POLL_SECONDS);
      const { attempts } = await trial.task();
      assert(attempts.length === 2, 'The job should have been cancelled at its timeout, and tried again.');
      await triesOnceMore(trial, id);
    },
  },
];

const WAITS_AFTER_TIMEOUT: Case = {
  name: 'has a retry wait for a job that has timed out, and start another only when that one has failed',
  async steps(trial) {
    const id = await started(trial, 'retrying');
    await trial.pass(TIMEOUT_SECONDS + POLL_SECONDS);
    await follows(trial, id);
    trial.vendor.finish(id, 'failed');
    await triesOnceMore(trial, id);
  },
};

/** In place of `ENDING`, for a vendor that cannot cancel. */
const GOING_ON: Case[] = [
  {
    name: 'says that the job goes on when the run is stopped, and rejoins it at the next start',
    async steps(trial) {
      trial.onSubmit = withoutId(trial, reset);
      const id = await started(trial, 'retrying');
      await trial.stop();
      const { error } = await endsWithOneJob(trial, 'cancelled', 'adopted');
      assert(error?.name === 'JobGoesOn', "The task's error should be JobGoesOn.");
      await trial.start();
      await follows(trial, id);
      trial.vendor.finish(id, 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'reconnected');
    },
  },
  WAITS_AFTER_TIMEOUT,
  {
    name: 'fails when the job outlasts every retry, and has the next start wait for it',
    async steps(trial) {
      const id = await started(trial, 'retrying');
      const { error } = await endsWithOneJob(trial, 'failed', 'submitted');
      assert(error?.name === 'TaskTimedOut', "The task's error should be TaskTimedOut.");
      await trial.start();
      await trial.pass(POLL_SECONDS);
      await follows(trial, id);
      trial.vendor.finish(id, 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'reconnected');
    },
  },
];

/** In place of `ENDING`, for a vendor that cannot cancel and whose jobs are short. */
const WAITED_OUT: Case[] = [
  {
    name: 'waits for the job when the run is stopped, and keeps its success',
    async steps(trial) {
      trial.onSubmit = withoutId(trial, reset);
      const id = await started(trial, 'retrying');
      await trial.stop();
      await trial.pass(POLL_SECONDS);
      await follows(trial, id);
      trial.vendor.finish(id, 'succeeded');
      await endsWithOneJob(trial, 'succeeded', 'adopted');
    },
  },
  WAITS_AFTER_TIMEOUT,
];

export function casesFor(lacks: readonly Ability[]): Case[] {
  const uncancelled = lacks.includes('long jobs') ? WAITED_OUT : GOING_ON;
  const all: Case[] = [
    { name: 'submits one job when nothing is stored, and follows it to its end', steps: plainRun },
    ...NO_ID,
    ...WITH_ID,
    ...NO_ANSWER,
    ...ENDING,
    ...(lacks.includes('cancel') ? uncancelled : []),
  ];
  return all.filter(({ needs }) => !needs || !lacks.includes(needs));
}
