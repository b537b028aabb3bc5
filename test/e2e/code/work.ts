import { check } from './check.js';

const pause = (seconds: number) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Does what its input says. The line that it prints is the tests' record of each time that it began. */
export default async function work({ does }, { signal, ...context }) {
  console.log('began');
  const [what, seconds] = does.split(' ');
  if (seconds) await pause(Number(seconds));
  if (what === 'throw' || (what === 'throwOnce' && context.attempt === 1)) check(-1);
  if (what === 'exit') process.exit(3);
  if (what === 'heed') {
    while (!signal.aborted) await pause(1);
    console.log(`aborted by ${signal.reason.name}`);
  }
  if (what === 'listen') signal.addEventListener('abort', () => console.log('aborted'));
  if (what === 'callAws') {
    const { GetSecretValueCommand, SecretsManagerClient } = await import('@aws-sdk/client-secrets-manager');
    return new SecretsManagerClient().send(new GetSecretValueCommand({ SecretId: 'relatch/credentials/airbyte' }));
  }
  const results = {
    list: [1, 2n ** 60n],
    map: new Map([['ids', new Set([1, 2])]]),
    nothing: undefined,
    huge: { fits: 1, rest: 'x'.repeat(5_000_000) },
  };
  return what in results ? results[what] : { ...context, stage: process.env.STAGE };
}
