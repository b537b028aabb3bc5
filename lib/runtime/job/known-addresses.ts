import { secretIn } from '../../connectors/kit/pasted.js';
import { isAddressStored, storeAddress } from '../../store/addresses.js';
import type { Context } from '../context.js';
import { stableId } from '../names.js';

// A refused connection or a web page may be an outage or a wrong URL. At an address that has started a job before,
// it is an outage, and is waited out like one.

const known = new Set<string>();
const PASSWORD_IN_URL = /(?<=:\/\/).*@|(?<=[?&]password=)[^&]*/g;

/** Of the fields that say where the vendor is. A new password is the same address, and is never hashed. */
function fingerprintOf(secret: string): string {
  const fields = Object.entries(secretIn(secret) ?? {}).filter(([key]) => /(url|host|account|endpoint)$/i.test(key));
  return stableId(JSON.stringify(fields.sort()).replace(PASSWORD_IN_URL, ''));
}

export async function hasAnsweredBefore({ table }: Context, secret: string): Promise<boolean> {
  const fingerprint = fingerprintOf(secret);
  if (!known.has(fingerprint) && (await isAddressStored(table, fingerprint))) known.add(fingerprint);
  return known.has(fingerprint);
}

export async function noteAnswer(context: Context, secret: string): Promise<void> {
  if (await hasAnsweredBefore(context, secret)) return;
  await storeAddress(context.table, fingerprintOf(secret), context.now());
}
