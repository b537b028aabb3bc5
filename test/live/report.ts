import { withoutSecrets } from '../../lib/connectors/kit/redact.js';
import { checkVendor } from './check-vendor.js';
import { VENDORS } from './vendors.js';

export const variablesOf = (name) => [
  `RELATCH_CREDENTIALS_${name.toUpperCase()}`,
  `RELATCH_LIVE_${name.toUpperCase()}`,
];

const WORDS = new Map([
  [true, 'held    '],
  [false, 'FAILED  '],
  [undefined, 'untested'],
]);

function read(env, variable, schema) {
  let value: unknown;
  try {
    value = JSON.parse(env[variable].trim());
  } catch {
    // The parser's message quotes the text, which may be a secret.
    throw new Error(`${variable} is not JSON.`);
  }
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new Error(`${variable}: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

async function reportVendor(name, env, print, timing) {
  const vendor = VENDORS[name];
  const [secretVariable, jobVariable] = variablesOf(name);
  let credentials: unknown;
  let allHeld = true;
  const say = (held, text) => {
    allHeld &&= held !== false;
    print(`${name.padEnd(10)}  ${WORDS.get(held)}  ${withoutSecrets(text, credentials)}`);
  };
  try {
    credentials = read(env, secretVariable, vendor.connector.credentials);
    const options = read(env, jobVariable, vendor.connector.options);
    for await (const { assumption, held, detail } of checkVendor({ ...vendor, credentials, options, ...timing })) {
      say(held, detail ? `${assumption} (${detail})` : assumption);
    }
  } catch (error) {
    say(false, `The check stopped, and may have left a job running: ${error.message}`);
  }
  return allHeld;
}

/** Checks each vendor that has both its variables, one after the other. Says whether nothing failed. */
export async function report(env, print, timing) {
  const given = [];
  for (const name of Object.keys(VENDORS)) {
    const missing = variablesOf(name).filter((variable) => !env[variable]?.trim());
    if (missing.length === 0) given.push(name);
    else print(`${name.padEnd(10)}  skipped   Set ${missing.join(' and ')}.`);
  }
  if (given.length === 0)
    print('No vendor was given, so nobody was called. See docs/reference/stand-ins.md, "Against a real vendor".');
  let allHeld = true;
  for (const name of given) allHeld = (await reportVendor(name, env, print, timing)) && allHeld;
  return allHeld;
}
