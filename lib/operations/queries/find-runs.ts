import type { DeployedStack } from '../../client/deployed-stack.js';
import { dagsTagged } from '../../model/dag/tags.js';
import { Refusal } from '../../model/errors.js';
import type { RunState } from '../../model/format/common.js';
import { RUN_STATES } from '../../model/format/common.js';
import { parseSince } from '../../model/time/dates.js';
import { formatInstant } from '../../model/time/time.js';
import { getIndexProgress, isIndexed, listStartKeys, runKeyIn, startKeyOf } from '../../store/run-index.js';
import { getRun, type StoredRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { type DeployedDag, pageBound, type RunSummary, readRunSummary } from './listings.js';

/** Values are taken as people type them. */
export interface RunFilter {
  /** Default: every deployed dag. */
  dag?: string;
  /** The states to list. Default: all. */
  status?: string[];
  tag?: string;
  /** Only runs that started then or later: a date, or a time back from now such as `7d`. */
  since?: string;
  /** A page's `next`, or a date: with `dag` it bounds the logical date, and without it the start. */
  before?: string;
  /** Default: 25. */
  limit?: number;
}

export interface FoundRuns {
  dag: string | null;
  /** The latest start first. */
  runs: (RunSummary & { dag: string })[];
  /** The `before` of the next page; null on the last. */
  next: string | null;
  /** Says if runs may be missing. */
  warning: string | null;
}

/** A checked filter. `from` and `below` are compared with start keys, which begin with an instant. */
interface Search {
  dag: string | null;
  dags: string[];
  states: RunState[];
  from: string;
  below: string;
  datesBelow: string;
  limit: number;
}

const [FIRST, LAST] = [' ', '~'];

export async function findRuns(filter: RunFilter, stack: DeployedStack): Promise<FoundRuns> {
  const { dags } = await stack.describe();
  const named = filter.dag === undefined ? undefined : await stack.findDagOrRemoved(filter.dag);
  const search = searchFor(filter, dags, named, Date.now());
  const unindexed = await awaitIndex(stack, search.dags);
  return stack.read((table) => readFoundRuns(table, search, unindexed));
}

/** Has the runs of an earlier release put into the index. A reader may not ask for that, so this gives the dags left. */
async function awaitIndex(stack: DeployedStack, dags: string[]): Promise<string[]> {
  for (;;) {
    const progress = await stack.read(getIndexProgress);
    const left = dags.filter((dag) => !isIndexed(progress, dag));
    if (left.length === 0 || stack.aws.readsOnly) return left;
    await stack.aws.invoke('recovery', { op: 'index', dags: left });
  }
}

function searchFor(
  { status = [...RUN_STATES], tag, since, before, limit = 25 }: RunFilter,
  deployed: DeployedDag[],
  named: Pick<DeployedDag, 'id' | 'timeZone'> | undefined,
  now: number,
): Search {
  const tagged = tag === undefined ? undefined : dagsTagged(deployed, tag);
  const dags = named ? [named].filter(({ id }) => tagged?.some((dag) => dag.id === id) ?? true) : (tagged ?? deployed);
  const [zone = 'UTC', otherZone] = new Set(dags.map(({ timeZone }) => timeZone));
  const timeZone = otherZone ? 'UTC' : zone;
  const isNext = before?.includes('@');
  const [next, nextDates] = isNext ? (before?.trim().split('+') ?? []) : [];
  const date = before === undefined || isNext ? undefined : pageBound(before, timeZone);
  return {
    dag: named?.id ?? null,
    dags: dags.map(({ id }) => id),
    states: [...new Set(status.map(stateNamed))],
    from: since === undefined ? FIRST : formatInstant(parseSince(since, timeZone, now)),
    below: next ?? (named ? undefined : date) ?? LAST,
    datesBelow: nextDates ?? (named ? date : undefined) ?? LAST,
    limit,
  };
}

function stateNamed(typed: string): RunState {
  const state = RUN_STATES.find((each) => each === typed.trim().toLowerCase());
  if (state) return state;
  throw new Refusal('InvalidInput', `"${typed}" is not a state of a run. The states are ${RUN_STATES.join(', ')}.`);
}

/** One query for each dag and state, and one read for each row, however many runs are stored. */
async function readFoundRuns(table: Table, search: Search, unindexed: string[]): Promise<FoundRuns> {
  const found = await latestKeys(table, search, search.limit + 1);
  const page = found.slice(0, search.limit);
  const records = await Promise.all(page.map((key) => getRun(table, runKeyIn(key))));
  // The index lags, so a run may have moved on from where it is listed.
  const runs = records.filter(
    (run, index): run is StoredRun =>
      run !== undefined && search.states.includes(run.state) && startKeyOf(run) === page[index],
  );
  const next = [page.at(-1), ...(search.datesBelow === LAST ? [] : [search.datesBelow])].join('+');
  const missing = `Runs of ${unindexed.join(', ')} from before the last deployment may be missing until the sweeper has indexed them.`;
  return {
    dag: search.dag,
    runs: await Promise.all(runs.map(async (run) => ({ dag: run.dag, ...(await readRunSummary(table, run)) }))),
    next: found.length > page.length ? next : null,
    warning: unindexed.length > 0 ? missing : null,
  };
}

/** As many keys as one read unit holds. */
const KEYS_AT_ONCE = 26;

/** Merges the index's lists. Each is read on only while its next key could be among the latest `count`. */
async function latestKeys(table: Table, search: Search, count: number): Promise<string[]> {
  const { dags, states, from, below, datesBelow } = search;
  let lists = dags.flatMap((dag) => states.map((state) => ({ dag, state, to: below })));
  let latest: string[] = [];
  for (let limit = KEYS_AT_ONCE; lists.length > 0 && from < below; limit *= 2) {
    const read = async (list: (typeof lists)[number]) => ({
      list,
      keys: await listStartKeys(table, list.dag, list.state, { from, to: list.to, limit }),
    });
    const pages = await Promise.all(lists.map(read));
    const fresh = pages.flatMap(({ keys }) => keys).filter((key) => key < below && runKeyIn(key).runId < datesBelow);
    latest = [...new Set([...latest, ...fresh])].toSorted().toReversed().slice(0, count);
    const cutoff = latest[count - 1] ?? FIRST;
    lists = pages.flatMap(({ list, keys }) => {
      const to = keys[limit - 1];
      return to !== undefined && to > cutoff ? [{ ...list, to }] : [];
    });
  }
  return latest;
}
