const KIB = 1024;

/** Sized so that the largest task fits a 400 KB item and the largest run a 256 KiB payload. */
export const LIMITS = {
  noteLength: 1000,
  runKeyLength: 1024,
  nameLength: 48,
  dags: 200,
  descriptionLength: 2000,
  tagsPerDag: 20,
  tagLength: 100,
  /** CloudFormation's. A dag takes one for its machine and one for each expression of its schedule. */
  templateResources: 500,
  /** All dags as JSON, which the sweeper holds in memory at once. */
  manifestBytes: 50 * KIB * KIB,
  /** All dags without their tasks' options, which the client gets in one reply of Lambda's 6 MiB. */
  outlineBytes: 6_000_000,
  /** Vars and the ids of secrets: Lambda's 4 KB, less the table's name. */
  environmentBytes: 3800,
  /** The managed policies that hold the rights of tasks. A role takes ten. */
  taskPolicies: 8,
  tasksPerDag: 200,
  edgesPerDag: 2000,
  /** A task's id with those of its groups. */
  fullIdLength: 150,
  /** A `forEach` list, one of its items as JSON, and how many may be going at once. */
  items: 10_000,
  itemBytes: 16 * KIB,
  activeItems: 500,
  /** The items of one run that can be retried one by one. The run's record names each. */
  itemRetries: 500,
  /** A task's options, SQL included, both as written and with templates filled in. */
  taskBytes: 100 * KIB,
  paramsBytes: 16 * KIB,
  /** The levels of a param or an option. */
  nesting: 100,
  outputBytes: 4 * KIB * KIB,
  /** What a record holds of an output. A larger one is stored in parts beside it. */
  inlineBytes: 32 * KIB,
  /** The folder that is shipped with a task. */
  projectBytes: 200 * KIB * KIB,
  projectFiles: 20_000,
  /** Within an output: a query's rows or a sensor's keys, and how many rows. */
  outputListBytes: 8 * KIB,
  outputRows: 100,
  errorLength: 2000,
  attemptsKept: 25,
  activeRuns: 500,
  poolSize: 1000,
  /** A `startOn` entry takes a rule, of which an event bus holds 300, or 100 in two regions. */
  eventSources: 100,
  patternLength: 2048,
  backfillDates: 100_000,
  vendorReplyBytes: 16 * KIB * KIB,
  /** A parsed value takes up to thirty times the memory of its text. */
  vendorReplyValues: 2_000_000,
  /** A webhook's body, and how many jobs one delivery can wake. */
  webhookBytes: 256 * 1024,
  webhookJobs: 100,
} as const;

/** The default of `maxActiveItems`. */
export const USUAL_ACTIVE_ITEMS = 16;
