const SECRET_FIELD = /secret|pass|token|key/i;
/** Anything shorter could be an ordinary word of the text. */
const SHORTEST_SECRET = 8;

/**
 * Takes out of a text the value of each field whose name marks it as secret. A vendor, a gateway or a user's connector
 * may quote what it was sent, and its words go into the table, the log and alerts.
 */
export function withoutSecrets(text: string, fields: unknown): string {
  return Object.entries(fields ?? {})
    .flatMap(([name, value]) => (SECRET_FIELD.test(name) && typeof value === 'string' ? [value.trim()] : []))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, encodeURIComponent(secret)])
    .reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);
}
