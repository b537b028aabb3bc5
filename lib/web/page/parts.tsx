import { type ComponentChildren, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { ErrorInfo } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import type { Reply } from '../calls.js';
import type { Live } from './api.js';
import { consoleAddress, isWebAddress, lengthOf, type Span } from './format.js';

/** What serves the page, once that is known. */
export const Site = createContext<Reply<'site'> | undefined>(undefined);

export function Problem({ error, role }: { error?: ErrorInfo | null; role?: 'alert' }) {
  if (!error) return null;
  return (
    <p class="problem" role={role}>
      <strong>{error.name}</strong> {error.message}
    </p>
  );
}

/** A live reading's error, above the last good data. */
export function Loaded<Data>({ live, children }: { live: Live<Data>; children: (data: Data) => ComponentChildren }) {
  const { data, error } = live;
  const stale = data === undefined ? '' : ' What follows may be out of date.';
  return (
    <>
      <Problem role="alert" error={error && { ...error, message: error.message + stale }} />
      {data === undefined ? !error && <p class="empty">Loading…</p> : children(data)}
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

export function Names({ names }: { names: string[] }) {
  return (
    <ul class="names">
      {names.map((name) => (
        <li key={name}>{name}</li>
      ))}
    </ul>
  );
}
