import { intentOf, runsToTrigger } from '../kinds/trigger-dag.js';
import { MINUTE, SECOND } from './calendar.js';
import { dagIn } from './dags.js';
import { between, isOver, latest, momentsDuring } from './history.js';
import { lastReset, statesOf } from './jobs.js';
import { awaitedPast, byDeployment } from './readiness.js';
import { mayBeStale } from './triggered.js';

// When Relatch may fail work that no vendor has failed. Each reason is in the manual, and needs its cause in the evidence.

/** The shortest of the waits that may run out, which is a cancel's, less the calls around it. */
const LONG = 14 * MINUTE;
const MOST_RESTARTS = 5;

export function hadLongOutage({ outages }, since, time, of = ['aws', 'vendor']) {
  return outages.some(
    (each) => of.includes(each.of) && Math.min(each.to, time) - each.from >= LONG && each.to >= since,
  );
}

/** By the name of the run's error. */
export const RUN_REASONS = {
  DagRemoved: (run, { by }) => !dagIn(by.version, run.dag),
  BackfillStopped: (run, close) => Boolean(close.record.backfill) && isHeldByPast(run, close),
};

/** Whether a task of the run, while this write was decided on, waited for a past that needs a person or a slot. */
export function isHeldByPast(run, write) {
  const isHeld = (task, moment) => {
    const past = awaitedPast(task, moment);
    const isQueued = (other) => other.dag === run.dag && other.id < run.id && other.at(moment)?.state === 'pending';
    const mayNeedSlot = run.at(write).backfill ? isQueued(past?.run ?? {}) : run.history.runs.some(isQueued);
    return past && (isOver(past.shown(moment)) || mayNeedSlot);
  };
  const open = run.tasks.filter((task) => task.may('dependsOnPast', true) && !task.settled(write));
  // The past may have been mended just after the task had been found waiting for it.
  const since = (task) => Math.min(latest(task.writes, write)?.by.at ?? Infinity, write.by.at);
  return open.some((task) => momentsDuring(run.history, since(task), write.at).some((moment) => isHeld(task, moment)));
}

const heard = ({ by }, kind) => by.replies.includes(kind);

/** Each is given the task and the write that failed it. */
const TASK_REASONS = {
  'its dag was removed': ({ run }, end) => RUN_REASONS.DagRemoved(run, end),
  'its executions kept dying'(task, end) {
    const arns = new Set(between(task.writes, task.startAt(end), end).map(({ record }) => record.execution));
    const hasDied = ({ status, error }) => ['FAILED', 'ABORTED'].includes(status) && !error?.startsWith('Relatch.');
    return [...arns].filter((arn) => hasDied(task.run.history.executionAt(arn) ?? {})).length > MOST_RESTARTS;
  },
  'a wait ran out': ({ run }, end) => hadLongOutage(run.history, run.startAt(end).at, end.at),
  'its credentials were refused, or its address is in doubt': (_task, end) =>
    end.record.error.name !== 'OutcomeUnknown' && (heard(end, 'refusal') || heard(end, 'page')),
  'Slack cannot be asked whether it has a post': (task, end) =>
    task.may('kind', 'slack') && end.record.error.name === 'OutcomeUnknown' && task.run.history.faults.length > 0,
  'its job was forgotten': (task, end) =>
    (task.may('ifLost', 'fail') || !task.run.nodeOf(task, end)) &&
    task.jobs.some(({ forgottenAt }) => forgottenAt <= end.at),
  'its batch may have committed a change of rows'(task, end) {
    const last = task.jobsBetween(lastReset(task, end), end).at(-1);
    const wentWrong = last && statesOf(last, end.at).some((state) => state !== 'running' && state !== 'succeeded');
    return wentWrong && last.effects?.mayHaveCommitted && task.may('repeatable', false);
  },
  'its pool is full of jobs whose ends are unknown': ({ run }, end) =>
    end.record.error.name === 'PoolBlocked' &&
    run.tasks.some((each) => each.settled(end)?.record.unanswered && each.may('pool', end.record.settings.pool)),
  'its job cannot be cancelled, and has outlasted its time': (task, end) =>
    end.record.error.name === 'TaskTimedOut' &&
    task.jobs.some(
      ({ cannotCancel, begun, endedAt }) =>
        cannotCancel && endedAt >= end.by.at && end.at - begun.at >= task.least('timeoutSeconds') * SECOND,
    ),
  'a deployment took its definition away between two attempts': (task, end) =>
    byDeployment(task, end).length > 0 &&
    task.jobs.every((job) => job.startedAt > end.at || !statesOf(job, end.at).includes('running')) &&
    end.record.retriesUsed > 0,
  'a retired task may still have a job': ({ run }, end) =>
    end.record.error.name === 'OldJobUnknown' &&
    run.tasks.some((each) => !run.nodeOf(each, end) && each.settled(end)?.state === 'failed'),
};

export const mayGiveUp = (task, end) =>
  end.state === 'failed' && end.record.error && Object.values(TASK_REASONS).some((reason) => reason(task, end));

/** By the name of its error: whether an attempt may end without a job. */
export const MISS_REASONS = {
  RunInProgress: (task, miss) =>
    miss.at - task.startAt(miss).at >= task.least('timeoutSeconds') * SECOND &&
    runsToTrigger(task, miss.by.at, miss.at)
      .flatMap((run) => run.recordsDuring(miss.by.at, miss.at))
      .some((run) => run && !isOver(run.state)),
  UnknownDag: (task, { by }) => task.may('kind', 'triggerDag') && !dagIn(by.version, task.specs[0].dag),
  TriggeredRunStale(task, miss) {
    const since = intentOf(task, miss).by.at;
    const wasStale = (run) =>
      momentsDuring(run.history, since, miss.at).some((moment) => mayBeStale(run, task, moment));
    return task.may('ifSucceeded', 'fail') && runsToTrigger(task, since, miss.at).some(wasStale);
  },
  ConnectionBusy(task, miss) {
    const { run } = task;
    const waited = miss.at - run.startAt(miss).at >= task.least('timeoutSeconds') * SECOND;
    const shares = (other) => other.specs.some(({ kind }) => task.may('kind', kind));
    return (
      waited &&
      run.history.tasks.some(
        (other) => other.writes[0]?.index < miss.index && shares(other) && (other !== task || task.jobs.length > 0),
      )
    );
  },
};
