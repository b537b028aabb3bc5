import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { synthesize } from '../../lib/testing/stack.js';
import { openWorld } from '../support/world.js';

// A stack with `web` on the embedded engine, and a real OpenID Connect provider on loopback.

export const ACCOUNTS = {
  operator: { email: 'operator@example.com', email_verified: true },
  viewer: { email: 'Viewer@Example.com', email_verified: true },
  member: { email: 'member@example.org', email_verified: true, groups: ['other', 'data'] },
  stranger: { email: 'stranger@example.org', email_verified: true, groups: ['other'] },
  unverified: { email: 'operator@example.com', email_verified: false },
};
export const LISTS = { viewers: ['@example.com'], operators: ['operator@example.com', 'group:data'] };
export const CLIENT = { clientId: 'relatch', clientSecret: 'only-for-this-test' };

/** The provider's own forms load a font from the network, so this one asks only who it is. */
async function interact(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === 'GET') {
    const form = '<link rel="icon" href="data:,"><form method="post"><input name="login" aria-label="Account"></form>';
    return response.writeHead(200, { 'content-type': 'text/html' }).end(form);
  }
  const accountId = new URLSearchParams(await text(request)).get('login');
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/** The caller closes it. Like Okta's, the provider's ID token has no address: that is in the user info. */
export async function openHosted(props, options?) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const folders = [];
  const synthesizeFor = (lists) => folders[folders.push(synthesize({ ...props, web: { issuer, ...lists } })) - 1];
  const world = await openWorld(synthesizeFor(LISTS), options);
  world.credentials.web = CLIENT;
  const { pageUrl: url } = await world.client.deployment();

  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.clientId,
        client_secret: CLIENT.clientSecret,
        redirect_uris: [`${url}signed-in`],
        token_endpoint_auth_method: 'client_secret_post',
      },
    ],
    claims: { email: ['email', 'email_verified'], groups: ['groups'] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...ACCOUNTS[sub] }) }),
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ['only-for-this-test'] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 86_400, Interaction: 600, Session: 600 },
  });
  const answer = provider.callback();
  server.on('request', (request, response) =>
    request.url.startsWith('/interaction/') ? interact(provider, request, response) : answer(request, response),
  );

  /** Signs in as a browser would. Gives the page's last reply, and what is then needed to call it. */
  async function signIn(login, to = '') {
    const jar = new Map();
    const cookieHeader = () => [...jar].map((pair) => pair.join('=')).join('; ');
    async function visit(address, init?) {
      const reply = await fetch(address, { ...init, redirect: 'manual', headers: { cookie: cookieHeader() } });
      for (const cookie of reply.headers.getSetCookie()) jar.set(...cookie.split(';')[0].split('='));
      if (reply.url.startsWith(`${url}signed-in`)) return reply;
      const location = reply.headers.get('location');
      if (location) return visit(new URL(location, address));
      return reply.ok ? visit(address, { method: 'POST', body: new URLSearchParams({ login }) }) : reply;
    }
    const reply = await visit(`${url}sign-in?${new URLSearchParams({ to })}`);
    const cookie = `__Host-relatch-session=${jar.get('__Host-relatch-session') ?? ''}`;
    const [, token] = /token=(\w+)/.exec(await (await fetch(url, { headers: { cookie } })).text()) ?? [];
    return { reply, cookie, token };
  }

  return {
    world,
    url,
    issuer,
    signIn,
    async call(name, input, { cookie = '', token = '', origin = new URL(url).origin, method = 'POST' }) {
      const headers = { cookie, ...(origin && { origin }) };
      const body = method === 'POST' ? JSON.stringify(input) : undefined;
      const reply = await fetch(`${url}api/${name}?token=${token}`, { method, headers, body });
      return { status: reply.status, body: await reply.json() };
    },
    deploy: (lists) => world.engine.deploy(synthesizeFor(lists)),
    async close() {
      server.close().closeAllConnections();
      await world.close();
      for (const folder of folders) rmSync(folder, { recursive: true, force: true });
    },
  };
}
