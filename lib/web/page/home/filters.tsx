import { own } from '../../../model/json.js';
import type { Concern } from '../../../model/run/concerns.js';
import type { DagOverview } from '../../../operations/queries/overview.js';
import { number, plural } from '../format.js';
import { amend, href, type Route } from '../route.js';

const KINDS: Record<string, Concern['kind'][]> = {
  failed: ['failed', 'task_failed'],
  late: ['late'],
  long_running: ['long_running'],
};

/** The dag's concerns, or those that a state in the address asks for. */
export function concernsOf({ concerns }: DagOverview, state = ''): Concern[] {
  return concerns.filter(({ kind }) => own(KINDS, state)?.includes(kind) ?? true);
}

const concerning = (state?: string) => (dag: DagOverview) => concernsOf(dag, state).length > 0;

const STATES: Record<string, [label: string, has: (dag: DagOverview) => boolean]> = {
  attention: ['Needs attention', concerning()],
  failed: ['Failed', concerning('failed')],
  late: ['Late', concerning('late')],
  long_running: ['Long-running', concerning('long_running')],
  open: ['Running or queued', ({ open }) => open !== null],
  paused: ['Paused', ({ paused, schedule }) => paused && schedule !== null],
};

const plain = (text: string) => text.trim().normalize().toLowerCase();

export function filtered(dags: DagOverview[], { search = '', tag, state = '' }: Route): DagOverview[] {
  return dags
    .filter(({ id, description, tags }) =>
      [id, description ?? '', ...tags].some((text) => plain(text).includes(plain(search))),
    )
    .filter(({ tags }) => !tag || tags.some((each) => plain(each) === plain(tag)))
    .filter((dag) => own(STATES, state)?.[1](dag) ?? true);
}

export function DagFilters({ dags, shown, route }: { dags: DagOverview[]; shown: number; route: Route }) {
  const tagged = filtered(dags, { ...route, state: undefined });
  const states = Object.entries(STATES).map(
    ([state, [label, has]]): Option => [state, `${label} (${tagged.filter(has).length})`],
  );
  return (
    <search class="buttons">
      <input
        type="search"
        aria-label="Filter dags"
        placeholder="Filter dags"
        value={route.search ?? ''}
        onInput={({ currentTarget }) => amend({ search: currentTarget.value })}
      />
      <TagFilter dags={dags} route={route} />
      <Filter name="state" label="State" any="Any state" options={states} route={route} />
      <small role="status">
        {shown < dags.length && `${number(shown)} of `}
        {plural(dags.length, 'dag')}
      </small>
      {shown < dags.length && <a href={href({})}>Show all</a>}
    </search>
  );
}

export function TagFilter({ dags, route }: { dags: { tags: string[] }[]; route: Route }) {
  const tags = [...new Set(dags.flatMap(({ tags }) => tags))].toSorted((a, b) => a.localeCompare(b));
  if (tags.length === 0 && !route.tag) return null;
  return <Filter name="tag" label="Tag" any="Any tag" options={tags.map((tag) => [tag, tag])} route={route} />;
}

export type Option = [value: string, label: string];

interface FilterProps {
  name: 'tag' | 'state' | 'since' | 'of';
  label: string;
  /** The label of the choice that filters nothing. */
  any: string;
  options: Option[];
  route: Route;
}

/** A choice that is kept in the address. A value that was typed there is shown as it is. */
export function Filter({ name, label, any, options, route }: FilterProps) {
  const value = route[name] ?? '';
  const choices = new Map([['', any], ...options]);
  if (!choices.has(value)) choices.set(value, value);
  return (
    <select
      aria-label={label}
      value={value}
      onInput={({ currentTarget }) => amend({ [name]: currentTarget.value, before: undefined })}
    >
      {[...choices].map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}
