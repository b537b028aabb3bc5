import type { BackfillDocument } from '../../../model/backfill/documents.js';
import type { ErrorInfo } from '../../../model/errors.js';
import type { Reprocess } from '../../../model/format/backfill-record.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import type { Input } from '../../calls.js';
import { type ParamTexts, paramTexts } from '../actions/params.js';
import { fieldDate } from '../format.js';
import { storesByKey } from '../store.js';

export interface Fields {
  from: string;
  to: string;
  reprocess: Reprocess;
  maxActiveRuns: string;
  backwards: boolean;
  paused: boolean;
  skip: string[];
  /** Absent until one is edited. */
  params?: ParamTexts;
}

export interface Preview {
  request: Input<'previewBackfill'>;
  plan: BackfillDocument;
}

/** A dag's form for a new backfill. It stays until the user closes it or starts the backfill. */
export interface Draft {
  fields: Fields;
  /** Any edit takes these away. */
  preview?: Preview;
  error?: ErrorInfo;
}

export const EMPTY_DRAFT: Draft = {
  fields: { from: '', to: '', reprocess: 'none', maxActiveRuns: '', backwards: false, paused: false, skip: [] },
};

/** For a range's failed dates. If it is the latest backfill's range, the form has that one's settings too. */
export function draftOfFailed(dag: DagSummary, from: string, to: string): Draft {
  const { backfill, tasks, timeZone } = dag;
  const settings = backfill?.from === from &&
    backfill.to === to && {
      params: paramTexts(dag, backfill.params),
      skip: backfill.skip.filter((id) => tasks.some((task) => task.id === id)),
      maxActiveRuns: `${backfill.maxActiveRuns}`,
      backwards: backfill.backwards,
    };
  const range = { from: fieldDate(from, timeZone) ?? from, to: fieldDate(to, timeZone) ?? to };
  return { fields: { ...EMPTY_DRAFT.fields, ...settings, ...range, reprocess: 'failed' } };
}

/** By dag. Undefined while the form is closed. Its fields outlast a reload of the tab. */
export const draftOf = storesByKey<Draft | undefined>(undefined, (store, dag) => {
  const key = `backfill of ${dag}`;
  const kept = sessionStorage.getItem(key);
  if (kept) store.set({ fields: { ...EMPTY_DRAFT.fields, ...JSON.parse(kept) } });
  store.listen(() =>
    store.value ? sessionStorage.setItem(key, JSON.stringify(store.value.fields)) : sessionStorage.removeItem(key),
  );
});
