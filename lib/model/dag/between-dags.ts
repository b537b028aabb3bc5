import { Refusal, within } from '../errors.js';
import type { JsonObject } from '../json.js';
import { own } from '../json.js';
import { hasTemplate } from '../template/syntax.js';
import { resolveDate } from '../time/dates.js';
import { ancestorsOf, type GraphNode, sortGraph } from './graph.js';
import { checkTaskId, type Dag, findDag, type TaskSpec } from './manifest.js';
import { triggerDagSchema } from './other-dags.js';
import { checkRequiredParams, differingParams, resolveParams } from './params.js';
import type { OtherDag } from './task.js';

interface Link {
  from: Dag;
  spec: TaskSpec;
  kind: OtherDag;
}

/** A `date` that names this run's own day or instant, as leaving it out does. */
const OWN_DATE = /^\{\{\s*(ds|ds_nodash|ts|logical_date|data_interval_end)\s*\}\}$/;

/** Refuses a task that names a dag or a task that is not there, and dags that could never end. */
export function checkBetweenDags(dags: readonly Dag[]): void {
  const links = dags.flatMap((from) =>
    from.tasks.flatMap((spec) => (spec.kind.is === 'other_dag' ? [{ from, spec, kind: spec.kind }] : [])),
  );
  if (links.length === 0) return;
  for (const link of links) within(`Dag "${link.from.id}", task "${link.spec.id}"`, () => checkLink(dags, link));

  for (const dag of dags)
    within(`Dag "${dag.id}"`, () =>
      checkSharedRuns(
        dags,
        links.filter(({ from, kind }) => from === dag && kind.triggers),
      ),
    );

  const triggersOf = (dag: Dag) => links.flatMap(({ from, kind }) => (from === dag && kind.triggers ? kind.dag : []));
  refuseCycle(
    dags.map((dag) => ({ id: dag.id, after: triggersOf(dag) })),
    (cycle) => `These dags would trigger each other without end: ${cycle.join(' triggers ')}.`,
  );
  refuseCycle(
    dags.flatMap(waitsOf),
    (cycle) =>
      `This wait could never end: ${cycle.join(' waits for ')}. Remove one of them, or wait for another \`date\`.`,
  );
}

function checkLink(dags: readonly Dag[], { spec, kind }: Link): void {
  const other = findDag(dags, kind.dag);
  if (kind.task !== undefined) checkTaskId(other.id, other.tasks, kind.task);
  const { date } = spec.options;
  if (typeof date === 'string' && !hasTemplate(date)) resolveDate(date, other);
  if (!kind.triggers) return;
  // A template's value is known only once it is filled in.
  const given = triggerDagSchema.parse(spec.options).runParams ?? {};
  if (typeof given === 'string') return;
  const known = Object.entries(given).map(([name, value]) => {
    const sample = own(other.paramRules ?? {}, name)?.choices?.[0] ?? own(other.params, name) ?? '';
    const isList = Array.isArray(own(other.params, name));
    return [name, hasTemplate(JSON.stringify(value)) ? (isList ? [] : sample) : value];
  });
  checkRequiredParams(other, resolveParams(other, Object.fromEntries(known)));
}

/** Refuses two triggers that are sure to meet in one run, which only one of them could give its params. */
function checkSharedRuns(dags: readonly Dag[], triggers: readonly Link[]): void {
  const firsts = new Map<string, Link & { params: JsonObject }>();
  for (const link of triggers) {
    const { dag, date, key, runParams: params = {}, ifSucceeded } = triggerDagSchema.parse(link.spec.options);
    const run = [dag, date, key].join(' ');
    // A template may come to something else in each task.
    if (hasTemplate(run) || typeof params === 'string' || ifSucceeded === 'rerun' || !surelyRuns(link.from, link.spec))
      continue;
    const first = firsts.get(run) ?? { ...link, params };
    firsts.set(run, first);
    const theirs = { ...findDag(dags, dag).params, ...first.params };
    const isFixed = (name: string) => !hasTemplate(JSON.stringify([params[name], theirs[name]]));
    const name = differingParams(theirs, params, {}).find((each) => isFixed(each) && Object.hasOwn(first.params, each));
    if (name === undefined) continue;
    throw new Refusal(
      'InvalidDag',
      `Tasks "${first.spec.id}" and "${link.spec.id}" would start the same run of "${dag}" with different values for ${name}. ` +
        'Give each a `key`, so that it has a run of its own.',
    );
  }
}

/** Whether the task runs whenever every job succeeds. */
function surelyRuns({ tasks }: Dag, spec: TaskSpec): boolean {
  const ancestors = ancestorsOf(tasks).get(spec.id);
  const line = tasks.filter(({ id }) => id === spec.id || ancestors?.has(id));
  return line.every(
    ({ conditions, mapping, settings }) => !conditions && !mapping && !/^(one|all)_failed$/.test(settings.triggerRule),
  );
}

/** The dag's run and each of its tasks, with what must end before they can. */
function waitsOf({ id: dag, tasks }: Dag): GraphNode[] {
  const nameOf = (of: string, task?: string) => (task === undefined ? `the run of ${of}` : `${of}.${task}`);
  const otherOf = ({ kind, options: { date } }: TaskSpec) => {
    const isOwnDate = typeof date !== 'string' || OWN_DATE.test(date);
    return kind.is === 'other_dag' && isOwnDate ? [nameOf(kind.dag, kind.task)] : [];
  };
  const awaitedBy = (spec: TaskSpec) => {
    const { kind } = spec;
    const starter = kind.is === 'watch' ? tasks.find(({ id }) => id === kind.jobOf) : undefined;
    return spec.settings.wait ? otherOf(starter ?? spec) : [];
  };
  return [
    { id: nameOf(dag), after: tasks.map(({ id }) => nameOf(dag, id)) },
    ...tasks.map((spec) => ({
      id: nameOf(dag, spec.id),
      after: [...spec.after.map((id) => nameOf(dag, id)), ...awaitedBy(spec)],
    })),
  ];
}

function refuseCycle(nodes: readonly GraphNode[], describe: (cycle: string[]) => string): void {
  const order = sortGraph(nodes);
  if ('cycle' in order) throw new Refusal('InvalidDag', describe(order.cycle));
}
