/** Every item carries it. Raise it only together with a migration. */
export const FORMAT_VERSION = 1;

/** The sparse index of unfinished runs and backfills. */
export const OPEN_INDEX = 'open';
