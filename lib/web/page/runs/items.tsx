import { itemId } from '../../../model/dag/ids.js';
import { SECOND } from '../../../model/time/time.js';
import { useLive } from '../api.js';
import { number, words } from '../format.js';
import { Loaded } from '../parts.js';
import { go, href, type Route } from '../route.js';
import { StateIcon, shownState } from '../state.js';
import { type Counts, CountsBar, ITEM_STATES, sizeOf, statesIn } from './counts.js';

const PAGE = 50;
const VALUE_SHOWN = 200;

interface ItemsProps {
  dag: string;
  runId: string;
  task: string;
  counts: Counts;
  route: Route;
}

/** A mapped task's items, a page at a time. Each count is also a filter. */
export function Items({ dag, runId, task, counts, route }: ItemsProps) {
  const place = route.list === task ? route : {};
  const state = ITEM_STATES.find((each) => each === place.state);
  const from = /^\d{1,6}$/.test(place.start ?? '') ? Number(place.start) : 0;
  const size = sizeOf(counts);
  // Finding a page of one state may read the whole list, so that is done the less often the longer the list is.
  const every = Math.max(2, state ? size / 200 : 0) * SECOND;
  const live = useLive('items', { dag, date: runId, task, state, from, limit: PAGE }, every);

  const show = (state?: string, start?: number) => go({ ...route, list: task, state, start: start ? `${start}` : '' });
  const turn = (label: string, to: number | null) => (
    <button type="button" aria-disabled={to === null} onClick={() => to !== null && show(state, to)}>
      {label}
    </button>
  );
  const goToItem = (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    go({ ...route, task: itemId(task, Number(new FormData(event.currentTarget).get('index'))) });
  };
  return (
    <>
      <h3>Items</h3>
      <CountsBar counts={counts} />
      <div class="buttons filters">
        <button type="button" aria-pressed={!state} onClick={() => show()}>
          All {number(size)}
        </button>
        {[...new Set([...statesIn(counts), ...(state ? [state] : [])])].map((each) => (
          <button key={each} type="button" aria-pressed={each === state} onClick={() => show(each)}>
            {number(counts[each])} {words(each)}
          </button>
        ))}
      </div>
      <Loaded live={live}>
        {({ items, next }) => (
          <>
            <ol class="items" aria-label="Items">
              {items.map(({ index, item, error, ...progress }) => (
                <li key={index}>
                  <a
                    href={href({ ...route, task: itemId(task, index) })}
                    aria-label={`${itemId(task, index)}: ${words(shownState(progress))}`}
                  >
                    <StateIcon state={shownState(progress)} />
                    <b>{index}</b>
                    <code>{(typeof item === 'string' ? item : JSON.stringify(item)).slice(0, VALUE_SHOWN)}</code>
                  </a>
                  {error && <small>{error.message}</small>}
                </li>
              ))}
            </ol>
            {items.length === 0 && <small>No item matches.</small>}
            {(from > 0 || next !== null) && (
              <div class="buttons">
                {turn('First', from > 0 ? 0 : null)}
                {!state && turn('Previous', from > 0 ? Math.max(0, from - PAGE) : null)}
                {turn('Next', next)}
                <form class="go-to-item" onSubmit={goToItem}>
                  <input
                    name="index"
                    type="number"
                    min={0}
                    max={size - 1}
                    aria-label="Go to item"
                    placeholder="Go to item"
                    required
                  />
                </form>
              </div>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
