import { lasting } from '../../connectors/connector-error.js';
import { pagerDutyPoster } from '../../connectors/destinations/pagerduty.js';
import type { Poster } from '../../connectors/destinations/poster.js';
import { slackPoster } from '../../connectors/destinations/slack.js';
import { errorInfo } from '../../model/errors.js';
import type { Destination } from '../../model/format/alerts.js';
import type { CredentialChecks } from '../../model/format/api.js';
import { getDelivery } from '../../store/alerts.js';
import type { Context } from '../context.js';
import { parseSecret, type Secrets } from '../job/vendors.js';

export interface DeliveryContext extends Context {
  secrets: Secrets;
  sleep(ms: number): Promise<void>;
}

const POSTERS: Record<Destination['kind'], Poster> = { slack: slackPoster, pagerduty: pagerDutyPoster };
const POSTS_NOTHING: Pick<Poster, 'post' | 'pause'> = { post: async ({ length }) => ({ count: length }), pause: 0 };

/** The secret is read anew each time, so that a corrected one counts from the next try. */
export async function openPoster({ secrets, standIns }: DeliveryContext, { kind, credentials: name }: Destination) {
  const poster = POSTERS[kind];
  if (standIns) return { poster: { ...poster, ...POSTS_NOTHING }, credentials: undefined };
  const text = (await secrets.get(name, { fresh: true })).trim();
  // Slack and PagerDuty each hand out one value, which people store as it is.
  const alone = /^"?([\w:/.-]+)"?$/.exec(text)?.[1];
  const json = alone ? JSON.stringify({ [poster.mainKey]: alone }) : text;
  return { poster, credentials: parseSecret(secrets, poster.credentials, name, json) };
}

const NOT_POSTED = 'Nothing was posted, so only the form of the secret is known to be right.';

/** Neither Slack nor PagerDuty can be asked about a secret without posting. The latest post says the rest. */
export function checkDestinations(context: DeliveryContext): Promise<CredentialChecks> {
  const check = async (to: Destination) => {
    await openPoster(context, to);
    const { error } = (await getDelivery(context.table, to)) ?? {};
    if (error) throw lasting(error.name, `Alerts are waiting, and are tried every five minutes. ${error.message}`);
  };
  return Promise.all(
    (context.deployment.destinations ?? []).map(async (to) => {
      const outcome = await check(to).then(
        () => ({ error: null, note: NOT_POSTED }),
        (error: unknown) => ({ error: errorInfo(error) }),
      );
      return { credentials: to.credentials, connector: to.kind, ...outcome };
    }),
  );
}
