import { SECOND } from '../../../lib/model/time/time.js';
import { DELIVERIES, postInProcess } from '../../support/webhooks.js';

const WRONG_TOKEN = '0'.repeat(64);

/**
 * What can become of the news of a job's end. Each is given the seconds that the job will take, and gives the deliveries:
 * when each is posted, and what it `claims` if that is not the job's state at the time.
 */
export const FATES = {
  'on time': (seconds) => [{ after: seconds + 1 }],
  lost: () => [],
  repeated: (seconds) => [1, 1, 2, 40].map((late) => ({ after: seconds + late })),
  early: (seconds) => [{ after: Math.max(0, seconds - 3), claims: 'succeeded' }],
  forged: (seconds) => [
    { after: 0, claims: 'failed' },
    { after: seconds / 2, claims: 'succeeded' },
    { after: seconds / 2, claims: 'succeeded', token: WRONG_TOKEN },
    { after: seconds + 1, claims: 'failed' },
  ],
};

/** Has the vendors post to an app's webhooks. `fateOf()` names what happens to the next job's. */
export async function connectWebhooks(rig, fateOf = () => 'on time') {
  const { engine, ledger } = rig;
  const addresses = [];
  const path = '/2015-03-31/functions/relatch-webhook/invocations';
  engine.request({ path, headers: {}, body: JSON.stringify({ op: 'addresses', rotate: false }) }).then(({ body }) => {
    addresses.push(...JSON.parse(body));
  });
  await rig.until(() => addresses.length > 0);

  ledger.onJob = (line, { seconds = 0, pendingSeconds = 0 } = {}) => {
    if (!DELIVERIES[line.vendor]) return;
    const address = addresses.find(({ vendor }) => vendor === line.vendor).path;
    for (const { after, claims, token } of FATES[fateOf()](seconds + pendingSeconds)) {
      const url = `http://127.0.0.1/${token ? `${line.vendor}/${token}` : address}`;
      const post = () => {
        const { state } = ledger.jobs.find((each) => each === line);
        return postInProcess(engine, url, DELIVERIES[line.vendor]({ ...line, state: claims ?? state }));
      };
      if (Number.isFinite(after)) rig.meanwhile(after * SECOND, post);
    }
  };
}
