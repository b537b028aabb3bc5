import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type ErrorInfo, errorInfo } from '../../../model/errors.js';
import type { LogPage } from '../../../model/format/logs.js';
import type { AttemptDocument } from '../../../model/run/documents.js';
import { SECOND } from '../../../model/time/time.js';
import { call } from '../api.js';
import { Problem } from '../parts.js';

const PAGE_LINES = 500;
/** A log that is followed keeps only its latest pages. */
const LINES_KEPT = 2000;

interface LogProps {
  dag: string;
  date: string;
  task: string;
}

/** A task's log: the latest attempt's, unless another is chosen. */
export function Log({ attempts, ...task }: LogProps & { attempts: AttemptDocument[] }) {
  const [chosen, choose] = useState<number>();
  const attempt = chosen ?? attempts.at(-1)?.number;
  if (attempt === undefined) return null;
  return (
    <>
      <div class="heading">
        <h3>Log</h3>
        {attempts.length > 1 && (
          <select
            aria-label="Attempt"
            value={attempt}
            onChange={({ currentTarget }) => choose(Number(currentTarget.value))}
          >
            {attempts.map(({ number }) => (
              <option key={number} value={number}>
                Attempt {number}
              </option>
            ))}
          </select>
        )}
      </div>
      <AttemptLog key={attempt} {...task} attempt={attempt} />
    </>
  );
}

/** Shows the end of the log and follows it, or one page of it that the reader has turned to. */
function AttemptLog(input: LogProps & { attempt: number }) {
  const [turnedTo, turnTo] = useState<string | undefined>('end');
  const { pages, error, deadEnd } = usePages(input, turnedTo);
  const box = useRef<HTMLPreElement>(null);
  const isAtBottom = useRef(true);
  useLayoutEffect(() => {
    if (box.current && turnedTo === 'end' && isAtBottom.current) box.current.scrollTop = box.current.scrollHeight;
  });

  const lines = pages?.flatMap((page) => page.lines) ?? [];
  const [first, last] = [pages?.[0], pages?.at(-1)];
  const leadsOn = (cursor?: string) => cursor !== undefined && cursor !== deadEnd;
  const turn = (label: string, cursor: string | undefined, isPossible: boolean) => (
    <button type="button" aria-disabled={!isPossible} onClick={() => isPossible && turnTo(cursor)}>
      {label}
    </button>
  );
  const noteScroll = ({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: {
    currentTarget: HTMLPreElement;
  }) => {
    isAtBottom.current = scrollHeight - scrollTop - clientHeight < 20;
  };
  return (
    <section aria-label="Log">
      <Problem error={error} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <pre class="log" ref={box} tabIndex={0} onScroll={noteScroll}>
        {lines.length > 0
          ? lines.map(({ text }) => plain(text)).join('\n')
          : pages && <small>Nothing has been printed.</small>}
      </pre>
      {(lines.length > 0 || turnedTo !== 'end') && (
        <div class="log-pages">
          {turn('Start', undefined, turnedTo !== undefined)}
          {turn('Earlier', first?.older, turnedTo !== undefined && leadsOn(first?.older))}
          {turn('Later', last?.newer, turnedTo !== 'end' && leadsOn(last?.newer))}
          {turn('End', 'end', turnedTo !== 'end')}
        </div>
      )}
    </section>
  );
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours begin with one
const plain = (text: string) => text.replaceAll(/\u001b\[[\d;?]*[A-Za-z]/g, '');

function usePages(input: LogProps & { attempt: number }, turnedTo: string | undefined) {
  const [state, setState] = useState<{ pages?: LogPage[]; error?: ErrorInfo; deadEnd?: string }>({});
  useEffect(() => {
    let [timer, isLeft] = [0, false];
    async function read(cursor: string | undefined, kept: LogPage[]): Promise<void> {
      try {
        const page = await call('logs', { ...input, cursor, limit: PAGE_LINES });
        if (isLeft) return;
        // The reader has turned past the first or the last line, and stays where they were.
        if (page.lines.length === 0 && turnedTo !== 'end') return setState(({ pages }) => ({ pages, deadEnd: cursor }));
        const pages = page.lines.length > 0 ? latestOf([...kept, page]) : kept;
        setState({ pages });
        const isCaughtUp = cursor !== 'end' && page.isAtEnd;
        if (turnedTo !== 'end' || (page.isComplete && (isCaughtUp || cursor === 'end'))) return;
        // Code that prints faster than the page reads would leave it ever further behind.
        const next = () =>
          page.lines.length === PAGE_LINES && cursor !== 'end' ? read('end', []) : read(page.newer ?? cursor, pages);
        timer = window.setTimeout(next, SECOND);
      } catch (error) {
        if (isLeft) return;
        setState({ pages: kept, error: errorInfo(error) });
        timer = window.setTimeout(() => read(cursor, kept), 5 * SECOND);
      }
    }
    read(turnedTo, []);
    return () => {
      isLeft = true;
      clearTimeout(timer);
    };
  }, [turnedTo]);
  return state;
}

function latestOf(pages: LogPage[]): LogPage[] {
  const lines = pages.reduce((sum, page) => sum + page.lines.length, 0);
  return lines > LINES_KEPT ? latestOf(pages.slice(1)) : pages;
}
