import type { Json } from '../model/json.js';

export interface LogEntry {
  time: number;
  /** A function's name, or `engine`. */
  source: string;
  invocationId?: string;
  /** For a line that the user's own code wrote: the task that it ran for. */
  ofTask?: string;
  /** That task's dag and run, with a space between them. */
  ofRun?: string;
  line: string;
}

export interface TopicMessage {
  time: number;
  topicArn: string;
  subject: string | undefined;
  /** What a subscriber gets, unless it is by e-mail. */
  message: string;
  email: string;
  attributes: Record<string, string>;
}

export interface DeadLetter {
  time: number;
  queueArn: string;
  /** The name of the schedule, rule or function that gave up. */
  source: string;
  body: Json;
  error: string;
}

/** What AWS would bill for, since the engine started. */
export class Counters {
  /** By machine name, then state type. Each retry counts; an execution's start and end do not. */
  transitions: Record<string, Record<string, number>> = {};
  /** Executions started, by machine name. */
  executions: Record<string, number> = {};
  /** By function name. */
  invocations: Record<string, number> = {};
  /** By `service:Action`, such as `dynamodb:GetItem`, whoever called. */
  calls: Record<string, number> = {};
  /** Handlers' `fetch` calls. */
  fetches = 0;
  ticks = 0;
  /** Index writes, failed conditions and the double price of transactions are included. */
  readUnits = 0;
  writeUnits = 0;
  /** What handlers wrote, without Lambda's own START, END and REPORT lines. */
  logBytes = 0;
}

export function count(tally: Record<string, number>, key: string): void {
  tally[key] = (tally[key] ?? 0) + 1;
}

const KEPT = 10_000;

/** Appends to a list that always holds at least its latest 10,000 entries, and at most twice that. */
export function keep<T>(list: T[], entry: T): void {
  if (list.push(entry) >= 2 * KEPT) list.splice(0, KEPT);
}
