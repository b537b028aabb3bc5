import { ConnectorError } from '../connector-error.js';

/** Checks each distinct subject, and throws one error that tells every different fault. An outage ends it at once. */
export async function checkEach<T>(subjects: Iterable<T>, check: (subject: T) => Promise<unknown>): Promise<void> {
  const faults: ConnectorError[] = [];
  for (const subject of new Set(subjects)) {
    try {
      await check(subject);
    } catch (error) {
      if (!(error instanceof ConnectorError)) throw error;
      faults.push(error);
      // Wrong credentials fail every subject alike, and repeating them can lock the user out.
      if (error.name === 'CredentialsRefused' || ['passing', 'doubtful'].includes(error.persistence)) break;
    }
  }
  const [first] = faults;
  if (!first) return;
  const message = [...new Set(faults.map((fault) => fault.message))].join(' ');
  throw new ConnectorError(first.name, message, { persistence: first.persistence });
}
