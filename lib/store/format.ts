/**
 * The latest version that this release reads. An item carries the oldest version whose readers understand it, and only a
 * run whose graph is stored apart needs 2.
 */
export const FORMAT_VERSION = 2;

/** The sparse index of unfinished runs and backfills. */
export const OPEN_INDEX = 'open';

/** The index of all runs: one list for each dag and state, in the order of their starts. */
export const RUNS_INDEX = 'runs';
