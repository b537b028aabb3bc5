import type { BackfillDocument } from '../../../model/backfill/documents.js';
import type { ErrorInfo } from '../../../model/errors.js';
import type { Reprocess } from '../../../model/format/backfill-record.js';
import type { Input } from '../../calls.js';
import type { ParamTexts } from '../actions/params.js';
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

/** By dag. Undefined while the form is closed. */
export const draftOf = storesByKey<Draft | undefined>(undefined);
