import { between } from '../judge/history.js';
import { lastReset, newest, statesOf } from '../judge/jobs.js';

const lastJob = (task, moment) => task.jobsBetween(lastReset(task, moment), moment).at(-1);
const lastKeptJob = (task, moment) =>
  task.jobsBetween(newest(task.lastRerun(moment), task.lastMark(moment)), moment).at(-1);
const wentWrong = (job, time) =>
  job && statesOf(job, time).some((state) => state !== 'running' && state !== 'succeeded');
const hasSkipped = (job, time) => job?.failsAs === 'skip' && job.endedAt <= time;

/** A task that runs a job at a vendor ends as its last job did, once its retries are spent or a check has failed. */
export const job = {
  ends(task, end, { isOpen, isRetired }) {
    const start = task.startAt(end);
    // A retired task is followed to its job's end, even if it is not durable.
    const last = lastJob(task, end) ?? (isRetired ? lastKeptJob(task, end) : undefined);
    const own = task.jobsBetween(start, end).filter(({ begun }) => begun.index > (task.lastMark(end)?.index ?? 0));
    const misses = between(task.misses, start, end);
    const said = last ? statesOf(last, end.at) : [];
    const states = said.includes('succeeded') || (last && task.may('wait', false)) ? ['succeeded'] : [];
    const isSkip = hasSkipped(last, end.at);
    if (isSkip) states.push('skipped');
    const failedLast = (wentWrong(last, end.at) && !isSkip) || misses.length > 0;
    // A job of an earlier start spends a retry if this start saw it running.
    const inherits = task
      .jobsBetween(lastReset(task, end), end)
      .some((each) => !own.includes(each) && each.endedAt >= start.at);
    const spent = own.length + misses.length + Number(inherits);
    const isVerdict = (last?.foundNothing && last.endedAt >= start.at) || last?.failsAs === 'final';
    if (failedLast && (isVerdict || (isRetired ? spent > 0 : spent > task.least('retries')))) states.push('failed');
    const isDone = said.includes('succeeded') && !said.includes('lost');
    const isOpenEnded = said.includes('running') && !task.may('wait', false);
    const isOwed = (isDone || isOpenEnded) && last === lastJob(task, end);
    if (isRetired && !isOwed && own.every(({ neverBegan }) => neverBegan)) states.push('skipped');
    return { states, isBound: isOwed || (isOpen && own.some(({ neverBegan }) => !neverBegan)) };
  },

  endsWhenStopped(task, end) {
    // A start that is stopped before it reaches a task has not yet left that task's job behind.
    const last = lastKeptJob(task, end);
    const said = last ? statesOf(last, end.at) : [];
    // A stop asks once about a job that it cannot cancel, and that job may end before the answer is stored.
    const wentOn = task.may('cancelOnStop', false) || (last?.cannotCancel && last.endedAt >= end.by.at);
    const isSure = last === lastJob(task, end) && said.length === 1 && !wentOn;
    // An invocation that began before the stop ends a task with `wait: false` as it would have.
    const missedStop = task.run.recordsDuring(end.by.at, end.at).some((run) => !run?.stop);
    if (last && task.may('wait', false) && missedStop && end.state === 'succeeded') return ['succeeded'];
    if (said.includes('succeeded')) return isSure ? ['succeeded'] : ['succeeded', 'cancelled'];
    if (hasSkipped(last, end.at)) return ['skipped', 'cancelled'];
    return said.includes('failed') ? ['failed', 'cancelled'] : ['cancelled'];
  },

  /** With `wait: false` it succeeds before its job does, and runs again once that job is known to have failed. */
  mayRunAgain: (task, moment) => task.may('wait', false) && wentWrong(lastJob(task, task.startAt(moment)), moment.at),
};
