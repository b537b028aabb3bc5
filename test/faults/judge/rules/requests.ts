import { vendorOf } from '../../vendors/index.js';
import { CHECKED } from '../checked.js';
import { specIn } from '../dags.js';
import { periodOf } from '../periods.js';

const TAG = /job of (\S+) (\S+) (\S+) on (\S+) since (\S+) in (\w+)\./;
export const textOf = (request) =>
  JSON.stringify(request, (_, value) => (typeof value === 'bigint' ? `${value}` : value));

/** A job's vendor, account and request are from one version of its task, and its dates mean what they first meant. */
export function* requests({ jobs, versions }) {
  for (const job of jobs) {
    yield CHECKED;
    const { task, begun, request, id } = job;
    const { run } = task;
    const [, dag, date, taskId, day, since, label] = TAG.exec(textOf(request)) ?? [];
    const version = label ? versions.find((each) => each.label === label) : begun.by.version;
    const spec = version && specIn(version, run.dag, taskId ?? begun.record?.task ?? task.id);
    const vendor = spec && vendorOf(spec.kind);
    const isIts = label
      ? dag === run.dag && Date.parse(date) === Date.parse(run.date) && run.task(taskId).head === task.head
      : vendor?.isRequestOf?.(request, spec);
    if (!isIts || vendor?.name !== job.vendor || spec.account !== job.account) {
      yield `request: job ${id} is not what any one version of ${task.name} describes`;
    }
    // A repair runs what its run was first sent.
    const first = task.jobs.find(
      (each) => each.id === id && each.vendor === job.vendor && each.account === job.account,
    );
    const period = periodOf(run, first.begun);
    if (label && (day !== period.ds || Date.parse(since) !== period.since)) {
      yield `dates: job ${id} of ${task.name} was sent ${day} and ${since}`;
    }
  }
}
