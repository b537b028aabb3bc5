import type { WaitingDocument } from '../../../model/run/waiting.js';
import { endsInTimeout } from '../../../model/summaries.js';
import { useNow } from '../api.js';
import { localTime } from '../format.js';
import { Warning } from '../parts.js';
import { Remedies } from '../remedies.js';

/** What a task or a queued run waits for, until when, and what can be done about it. */
export function Waiting({ waiting, timeZone }: { waiting: WaitingDocument; timeZone: string }) {
  return (
    <>
      {waiting.message}
      {waiting.until && ` ${endsInTimeout(waiting) ? 'Times out at' : 'Until'} ${localTime(waiting.until, timeZone)}.`}
      <Remedies of={waiting} />
    </>
  );
}

export function Late({ run: { dueAt }, timeZone }: { run: { dueAt: string | null }; timeZone: string }) {
  const now = useNow();
  if (dueAt === null || now < Date.parse(dueAt)) return null;
  return <Warning>The run is late. It should have ended by {localTime(dueAt, timeZone)}.</Warning>;
}
