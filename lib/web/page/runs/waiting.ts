import type { WaitingDocument } from '../../../model/run/waiting.js';
import { localTime } from '../format.js';

/** What a task or a queued run waits for, and until when. */
export function waitingText({ message, until }: WaitingDocument, timeZone: string): string {
  return until ? `${message} Until ${localTime(until, timeZone)}.` : message;
}
