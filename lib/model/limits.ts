const KIB = 1024;

/** Sized so that the largest task fits a 400 KB item and the largest run a 256 KiB payload. */
export const LIMITS = {
  nameLength: 48,
  dags: 100,
  /** What all dags may take of a template, which holds 1 MB. A task takes about 1 KB and a dag 6 KB more. */
  definitionBytes: 930_000,
  tasksPerDag: 200,
  edgesPerDag: 2000,
  /** A task's options, SQL included, both as written and with templates filled in. */
  taskBytes: 100 * KIB,
  paramsBytes: 16 * KIB,
  outputBytes: 32 * KIB,
  errorLength: 2000,
  attemptsKept: 25,
  activeRuns: 500,
  backfillDates: 100_000,
  vendorReplyBytes: 16 * KIB * KIB,
} as const;
