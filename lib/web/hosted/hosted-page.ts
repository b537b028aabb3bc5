import * as z from 'zod';
import { errorInfo } from '../../model/errors.js';
import { own } from '../../model/json.js';
import { SECOND } from '../../model/time/time.js';
import type { Reporter } from '../../runtime/context.js';
import { HttpRefusal, isToken } from '../guard.js';
import { failure, isCall, type Site } from '../site.js';
import { Cookies, forgetCookie } from './cookies.js';
import type { GatewayRequest, HostedReply } from './gateway.js';
import { NOTICE_FILES, notice, TO_SIGN_IN } from './notices.js';
import { type Lists, personSchema, rightOf } from './people.js';
import { checksSchema, type Provider } from './provider.js';
import { CALLBACK_PATH } from './settings.js';

export interface HostedPage extends Lists {
  origin: string;
  issuer: URL;
  site: Site;
  provider: Provider;
  cookieKey(): Promise<string>;
  report: Reporter;
}

const SESSION = 'session';
const SESSION_SECONDS = 8 * 3600;
/** The provider's own session outlasts ours. Without this mark, Back after a sign-out would sign the person in again. */
const SIGNED_OUT = 'signed-out';
const SIGNED_OUT_SECONDS = 30 * 24 * 3600;
const SIGN_IN_SECONDS = 600;
/** The gateway gives up after 30. */
const CALL_SECONDS = 25;

const signInSchema = checksSchema.extend({ to: z.string() });

/** Each sign-in has a cookie of its own, because several alerts may be opened at once. */
const signInCookie = (state: string) => `sign-in-${state.slice(0, 8)}`;

/** Only a fragment is taken, so no link can have a sign-in end anywhere but on this page. */
const viewIn = (to: string | null) => (to && /^#[!-~]{1,1000}$/.test(to) ? to : '');

const redirect = (location: string, cookies: string[]) => ({
  status: 303,
  type: 'text/plain',
  body: '',
  location,
  cookies,
});

export async function answerVisitor(page: HostedPage, request: GatewayRequest): Promise<HostedReply> {
  const { method, path, headers } = request;
  try {
    if (method !== 'GET' && headers.origin !== page.origin) {
      throw new HttpRefusal(403, 'WrongOrigin', 'Other web pages may not call Relatch.');
    }
    const key = await page.cookieKey().catch((error: unknown) => {
      page.report.warn('Cookie key unreadable', { cause: errorInfo(error) });
      throw new HttpRefusal(
        503,
        'Unavailable',
        "Sign-ins cannot be checked just now. The log of Relatch's web function says why.",
      );
    });
    const cookies = new Cookies(Buffer.from(key), page.issuer.href, request.cookies);
    if (path === '/sign-in') return await beginSignIn(page, request, cookies);
    if (path === CALLBACK_PATH) return await finishSignIn(page, request, cookies);
    if (path === '/sign-out' && method === 'POST') {
      return redirect('/signed-out', [forgetCookie(SESSION), await cookies.write(SIGNED_OUT, {}, SIGNED_OUT_SECONDS)]);
    }
    if (path === '/signed-out') return notice(200, 'You have signed out.', signInLink('Sign in', ''));
    return own(NOTICE_FILES, path) ?? (await answerIfNamed(page, request, cookies));
  } catch (error) {
    return failure(path, error);
  }
}

/** The cookie says only who the person is. Their right comes from the lists, so a deployment takes it away at once. */
async function answerIfNamed(page: HostedPage, request: GatewayRequest, cookies: Cookies): Promise<HostedReply> {
  const { method, path, query, body } = request;
  const person = await cookies.read(SESSION, personSchema);
  const right = person && rightOf(person, page);
  if (!person || !right) {
    if (path === '/') return TO_SIGN_IN;
    throw new HttpRefusal(401, 'SignedOut', 'You are not signed in, or no longer among those who may see this page.');
  }
  const token = cookies.tokenOf(person.sub);
  if (isCall(path) && !isToken(new URLSearchParams(query).get('token'), token)) {
    throw new HttpRefusal(403, 'WrongToken', 'This tab was opened by somebody else than is signed in now. Reload it.');
  }
  const signal = AbortSignal.timeout(CALL_SECONDS * SECOND);
  const readBody = async () => body.toString();
  return page.site.answer({ method, path, bytes: body.length, readBody, signal }, { right, name: person.name, token });
}

function signInLink(text: string, to: string, anew = false) {
  return { text, href: `/sign-in?${new URLSearchParams({ to, ...(anew && { anew: 'true' }) })}` };
}

async function beginSignIn(page: HostedPage, request: GatewayRequest, cookies: Cookies): Promise<HostedReply> {
  const query = new URLSearchParams(request.query);
  const to = viewIn(query.get('to'));
  try {
    const hasSignedOut = (await cookies.read(SIGNED_OUT, z.object({}))) !== undefined;
    const { url, checks } = await page.provider.begin(query.has('anew') || hasSignedOut);
    return redirect(url.href, [await cookies.write(signInCookie(checks.state), { ...checks, to }, SIGN_IN_SECONDS)]);
  } catch (error) {
    return signInFailed(page, error, to);
  }
}

async function finishSignIn(page: HostedPage, { query }: GatewayRequest, cookies: Cookies): Promise<HostedReply> {
  const name = signInCookie(new URLSearchParams(query).get('state') ?? '');
  const begun = await cookies.read(name, signInSchema);
  if (!begun) {
    return notice(400, 'This sign-in took too long, or was begun in another browser.', signInLink('Try again', ''));
  }
  try {
    const person = await page.provider.finish(query, begun);
    const right = rightOf(person, page);
    page.report.info(right ? 'Signed in' : 'Sign-in refused', { person: person.name, sub: person.sub, right });
    if (right) {
      const session = await cookies.write(SESSION, person, SESSION_SECONDS);
      return redirect(`${page.origin}/${begun.to}`, [forgetCookie(name), forgetCookie(SIGNED_OUT), session]);
    }
    const message =
      `You signed in as ${person.name}, who is not among this page's viewers or operators. ` +
      'An address counts only if the provider has verified it.';
    const refused = notice(403, message, signInLink('Use another account', begun.to, true));
    return { ...refused, cookies: [forgetCookie(name), forgetCookie(SESSION)] };
  } catch (error) {
    return { ...signInFailed(page, error, begun.to), cookies: [forgetCookie(name)] };
  }
}

const oauthErrorSchema = z.object({ error: z.string(), error_description: z.string().optional() });

/** Anybody can get this far, and the cause may name a secret's ARN, so only the log has it. */
function signInFailed({ report }: HostedPage, error: unknown, to: string): HostedReply {
  const said = oauthErrorSchema.safeParse(error).data;
  report.warn('Sign-in failed', { cause: errorInfo(error), ...said });
  const message = `The sign-in failed${said ? `: the provider said ${said.error}` : ''}. The log of Relatch's web function says why.`;
  return notice(502, message, signInLink('Try again', to));
}
