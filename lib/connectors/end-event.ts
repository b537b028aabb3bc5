/** Where a Relatch's own resources are, for a pattern that picks them or leaves them out. */
export interface EventScope {
  /** How the ARN of each of its state machines starts. */
  ownMachines: string;
  /** The ARN of the function that runs the user's code. */
  runner: string;
}

/** The EventBridge event that tells of the end of an AWS job. The recovery function loads these, so they import nothing heavy. */
export interface EndEvent {
  /** Names its rule in the template, so it must never change. */
  id: string;
  /** A stack gets the rule only if it has a task of one of these. */
  connectors: string[];
  source: string;
  detailType: string;
  detail(scope: EventScope): Record<string, unknown>;
  /** The id of the job, if the event has one. */
  jobIn(detail: Record<string, unknown>): unknown;
}
