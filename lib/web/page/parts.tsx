import { type ComponentChildren, createContext } from 'preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';
import type { ErrorInfo } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import type { Reply } from '../calls.js';
import { type Live, readFailures } from './api.js';
import { consoleAddress, isWebAddress, lengthOf, localTime, type NamedRun, runMark, type Span } from './format.js';
import { Remedies } from './remedies.js';
import { href, type Route } from './route.js';
import { useStore } from './store.js';

/** What serves the page, once that is known. */
export const Site = createContext<Reply<'site'> | undefined>(undefined);

/** False for someone who has only `grantRead`, or is a viewer of the hosted page. */
export function useMayAct(): boolean {
  return useContext(Site)?.readsOnly === false;
}

/** A time among those of other dags. It is in its own dag's zone, which is named unless all dags share it. */
export function DagTime({ dag, instant }: { dag: string; instant: string }) {
  const dags = useContext(Site)?.dags ?? [];
  const zone = dags.find(({ id }) => id === dag)?.timeZone ?? 'UTC';
  return localTime(instant, zone) + (dags.every(({ timeZone }) => timeZone === zone) ? '' : ` ${zone}`);
}

/** A run among those of other dags. */
export function DagRun({ dag, ...run }: NamedRun & { dag: string }) {
  return (
    <>
      <DagTime dag={dag} instant={run.logicalDate} />
      {runMark(run)}
    </>
  );
}

export function Problem({ error, role }: { error?: ErrorInfo | null; role?: 'alert' }) {
  if (!error) return null;
  return (
    <p class="problem" role={role}>
      <strong>{error.name}</strong> {error.message}
      <Remedies of={error} />
      {error.name === 'SignedOut' && (
        <>
          {' '}
          <a href={`/sign-in?${new URLSearchParams({ to: location.hash })}`}>Sign in again</a>.
        </>
      )}
    </p>
  );
}

/** An error that answers a button, which may be a long way from it. */
export function RevealedProblem({ error }: { error?: ErrorInfo }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void box.current?.scrollIntoView({ block: 'nearest' }), [error]);
  return error ? (
    <div ref={box}>
      <Problem role="alert" error={error} />
    </div>
  ) : null;
}

export function Warning({ children }: { children: ComponentChildren }) {
  return children ? <p class="warning">{children}</p> : null;
}

export function ReadFailure() {
  const [error] = useStore(readFailures);
  if (!error) return null;
  return (
    <div class="read-failure">
      <Problem role="alert" error={{ ...error, message: `${error.message} What follows may be out of date.` }} />
    </div>
  );
}

interface LoadedProps<Data> {
  live: Live<Data>;
  /** Whether data of an earlier input is also out of reach, because its buttons would act on the wrong thing. */
  locked?: boolean;
  children(data: Data): ComponentChildren;
}

/** A live reading. Until a new input has been read, the data of the last one is dimmed under a sign. */
export function Loaded<Data>({ live: { data, refusal, outdated }, locked, children }: LoadedProps<Data>) {
  return (
    <>
      <Problem role="alert" error={refusal} />
      {data === undefined ? (
        !refusal && <p class="empty">Loading…</p>
      ) : (
        <div class="loaded" aria-busy={outdated} inert={locked && outdated}>
          {children(data)}
        </div>
      )}
      {data !== undefined && outdated && <p class="loading">Loading…</p>}
    </>
  );
}

/** One row of a `dl`, left out if it has nothing to say. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  if (!children) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

/** A vendor chooses the address, so anything but http(s) stays text. */
export function OutsideLink({ url, children }: { url: string; children: ComponentChildren }) {
  if (!isWebAddress(url)) return <code>{url}</code>;
  return (
    <a class="outside" href={url} title={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export function ExecutionFact({ arn }: { arn: string | null }) {
  const url = useContext(Site)?.embedded === false && arn && consoleAddress(arn);
  return <Fact name="Execution">{url && <OutsideLink url={url}>AWS console</OutsideLink>}</Fact>;
}

export function JsonSection({ title, value }: { title: string; value: JsonObject | null }) {
  if (!value || Object.keys(value).length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <pre>{JSON.stringify(value, null, 2)}</pre>
    </>
  );
}

/** Draws `spans` on the time axis that holds `all`. The text beside it says the same. */
export function Track({ spans, all, now }: { spans: (Span & { state: string })[]; all: Span[]; now: number }) {
  const from = Math.min(...all.map(({ startedAt }) => Date.parse(startedAt)));
  const to = Math.max(...all.map((span) => Date.parse(span.startedAt) + lengthOf(span, now)));
  const share = (ms: number) => `${(100 * ms) / Math.max(to - from, 1)}%`;
  return (
    <span class="track" aria-hidden="true">
      {spans.map((span, index) => (
        <span
          key={index}
          data-state={span.state}
          style={{ left: share(Date.parse(span.startedAt) - from), width: share(lengthOf(span, now)) }}
        />
      ))}
    </span>
  );
}

/** Links to a page's views. `undefined` is the first. */
export function Tabs({
  views,
  current,
  route,
}: {
  views: [string | undefined, string][];
  current?: string;
  route: Route;
}) {
  return (
    <nav class="tabs" aria-label="Views">
      {views.map(([view, name]) => (
        <a key={name} href={href({ ...route, view })} aria-current={view === current && 'page'}>
          {name}
        </a>
      ))}
    </nav>
  );
}

export function ColumnHeads({ names }: { names: string[] }) {
  return (
    <thead>
      <tr>
        {names.map((name) => (
          <th key={name} scope="col">
            {name}
          </th>
        ))}
      </tr>
    </thead>
  );
}

export function Names({ heading, names }: { heading: string; names: string[] }) {
  if (names.length === 0) return null;
  return (
    <div>
      <p>{heading}</p>
      <ul class="names" aria-label={heading}>
        {names.map((name) => (
          <li key={name}>{name}</li>
        ))}
      </ul>
    </div>
  );
}
