import { readFileSync } from 'node:fs';
import { SecretsProvider } from '@aws-lambda-powertools/parameters/secrets';
import { RelatchClient } from '../../client/client.js';
import { PAGE_VARIABLE } from '../../model/page-links.js';
import { clientOptions, deployedFile, variable } from '../../runtime/aws/base.js';
import { reporter } from '../../runtime/aws/reporter.js';
import { secretsManager } from '../../runtime/aws/secrets.js';
import { Site } from '../site.js';
import type { HostedPage } from './hosted-page.js';
import { Provider } from './provider.js';
import {
  CALLBACK_PATH,
  COOKIE_KEY_VARIABLE,
  ISSUER_VARIABLE,
  issuerSchema,
  PAGE_FOLDER,
  WEB_SETTINGS_FILE,
  webSettingsSchema,
} from './settings.js';

/** How long after the key has been replaced a container may still take the old cookies. */
const CACHE_SECONDS = 60;

/** What the hosted page's function is wired to. */
export function deployedPage(): HostedPage {
  const { name, credentials, ...lists } = webSettingsSchema.parse(
    JSON.parse(readFileSync(deployedFile(WEB_SETTINGS_FILE), 'utf8')),
  );
  const { origin } = new URL(variable(PAGE_VARIABLE));
  const issuer = issuerSchema.parse(variable(ISSUER_VARIABLE));
  const [secrets, keys] = [secretsManager(name), new SecretsProvider({ clientConfig: clientOptions })];
  const readSecret = () => secrets.get(credentials);
  return {
    ...lists,
    origin,
    issuer,
    site: new Site(new RelatchClient(name), deployedFile(PAGE_FOLDER), { schedules: true, standIns: false }),
    provider: new Provider({ ...lists, issuer, redirectUrl: origin + CALLBACK_PATH, readSecret }),
    report: reporter(name),
    async cookieKey() {
      const key = await keys.get(variable(COOKIE_KEY_VARIABLE), { maxAge: CACHE_SECONDS });
      if (typeof key === 'string' && key.length >= 32) return key;
      throw new Error("The key of the page's cookies must be text of at least 32 characters.");
    },
  };
}
