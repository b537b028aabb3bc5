import * as openid from 'openid-client';
import * as z from 'zod';
import { pastedSecret, secretIn } from '../../connectors/kit/pasted.js';
import { describeIssues } from '../../model/parsing.js';
import { GROUP, type Lists, type Person, personOf, rightOf } from './people.js';
import { isEntra, isGoogle } from './settings.js';

/** A sign-in takes up to three requests, and the gateway waits 30 seconds for them all. */
const TIMEOUT_SECONDS = 8;

const clientSchema = pastedSecret({ clientId: z.string().trim(), clientSecret: z.string().trim() });

/** What must be kept between sending a person to the provider and their return. */
export const checksSchema = z.object({ state: z.string(), nonce: z.string(), verifier: z.string() });
type Checks = z.output<typeof checksSchema>;

export interface ProviderSettings extends Lists {
  issuer: URL;
  redirectUrl: string;
  /** The text of the secret that holds the client's id and secret. */
  readSecret(): Promise<string>;
}

/** The OpenID Connect provider at which people sign in. */
export class Provider {
  constructor(private readonly settings: ProviderSettings) {}

  /** With `anew`, the provider asks who it is, even if somebody is signed in there. */
  async begin(anew: boolean): Promise<{ url: URL; checks: Checks }> {
    const { issuer, redirectUrl, viewers, operators } = this.settings;
    const config = await this.discover();
    const checks = {
      state: openid.randomState(),
      nonce: openid.randomNonce(),
      verifier: openid.randomPKCECodeVerifier(),
    };
    // Okta gives groups only for this scope, and Google and Cognito refuse a scope that they do not know.
    const asksForGroups =
      [...viewers, ...operators].some((entry) => entry.startsWith(GROUP)) &&
      config.serverMetadata().scopes_supported?.includes('groups');
    const hasChooser = isGoogle(issuer.hostname) || isEntra(issuer.hostname);
    const url = openid.buildAuthorizationUrl(config, {
      redirect_uri: redirectUrl,
      scope: `openid email${asksForGroups ? ' groups' : ''}`,
      state: checks.state,
      nonce: checks.nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(checks.verifier),
      code_challenge_method: 'S256',
      ...(anew && { prompt: hasChooser ? 'select_account' : 'login' }),
    });
    return { url, checks };
  }

  /** `query` is that of the address to which the provider has sent the person back. */
  async finish(query: string, { state, nonce, verifier }: Checks): Promise<Person> {
    const { settings } = this;
    const config = await this.discover();
    const tokens = await openid.authorizationCodeGrant(config, new URL(`${settings.redirectUrl}?${query}`), {
      expectedState: state,
      expectedNonce: nonce,
      pkceCodeVerifier: verifier,
    });
    const claims = tokens.claims();
    if (!claims) throw new Error('The provider sent no ID token.');
    const person = personOf(settings.issuer, claims.sub, [claims], settings);
    if (rightOf(person, settings) === 'operate' || !config.serverMetadata().userinfo_endpoint) return person;
    // Okta's ID token has few claims.
    const info = await openid.fetchUserInfo(config, tokens.access_token, claims.sub);
    return personOf(settings.issuer, claims.sub, [claims, info], settings);
  }

  /** Sign-ins are rare, so nothing is kept that a changed secret or provider would make stale. */
  private async discover(): Promise<openid.Configuration> {
    const { issuer, readSecret } = this.settings;
    const client = clientSchema.safeParse(secretIn(await readSecret()));
    if (!client.success) {
      throw new Error(`The page's secret must be JSON with clientId and clientSecret: ${describeIssues(client.error)}`);
    }
    const execute = issuer.protocol === 'http:' ? [openid.allowInsecureRequests] : [];
    const { clientId, clientSecret } = client.data;
    return openid.discovery(issuer, clientId, clientSecret, undefined, { timeout: TIMEOUT_SECONDS, execute });
  }
}
