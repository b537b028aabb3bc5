import { fieldsText } from '../../../model/fields-text.js';
import { MINUTE } from '../../../model/time/time.js';
import type { Input } from '../../calls.js';
import { useLive } from '../api.js';

/** The request of a task's latest attempt. That never changes, so give this a new `key` for each attempt. */
export function Sent(task: Input<'request'>) {
  const request = useLive('request', task, 10 * MINUTE).data?.request ?? null;
  if (request === null) return null;
  return (
    <>
      <h3>Sent</h3>
      <section aria-label="Sent">
        <pre>{fieldsText(request)}</pre>
      </section>
    </>
  );
}
