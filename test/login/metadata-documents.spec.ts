import http from 'node:http';
import https from 'node:https';
import { createServer } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { FormBrowser } from '../support/form-browser.js';
import { officialClient } from './official-client.js';
import { CALLBACK, MINUTE, passTime, serve, startLogin, type Site } from './support.js';
import { PASSWORD } from './tracker.js';

// A client ID must be https. Requests for this origin go to a plain server on loopback instead.
const PUBLISHER = 'https://agent.example';

const documents = new Map<string, unknown>();
const fetched: string[] = [];
let site: Site;
let publisher: string;

function publish(name: string, changes = {}) {
  const client_id = `${PUBLISHER}/${name}`;
  const document = { client_id, client_name: 'Web Agent', redirect_uris: [CALLBACK], ...changes };
  documents.set(`/${name}`, document);
  return client_id;
}

beforeAll(async () => {
  site = await startLogin();
  ({ origin: publisher } = await serve(({ url }, response) => {
    fetched.push(url!);
    const document = documents.get(url!);
    response.statusCode = document ? 200 : 500;
    response.setHeader('connection', 'close');
    response.end(typeof document === 'string' ? document : JSON.stringify(document));
  }));
});

beforeEach(() => {
  const { request } = https;
  jest
    .spyOn(https, 'request')
    .mockImplementation((url: any, options: any, listener: any) =>
      url.origin === PUBLISHER
        ? http.request(publisher + url.pathname, { signal: options.signal }, listener)
        : request(url, options, listener),
    );
});

describe('a client ID metadata document', () => {
  it('takes the official client through a login with no registration', async () => {
    const clientMetadataUrl = publish('official.json', { scope: 'other' });
    const host = officialClient(site.url, CALLBACK, { clientMetadataUrl });
    await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
    const browser = new FormBrowser(site.origin);
    const page = await browser.open(host.takeSignInUrl()!);
    const consent = await browser.submit(page, { username: 'ada', password: PASSWORD });
    expect(consent.text).toMatch(/Allow Web Agent[^]*Published byagent\.example/);
    await host.finish((await browser.submit(consent, { decision: 'allow' })).url);

    expect(await host.call('purge')).toEqual({ purged: true });
    expect(host.saved.client.client_id).toBe(clientMetadataUrl);
    expect(fetched.filter((path) => path === '/official.json')).toHaveLength(1);
  });

  it('may name a key, which the client must then prove', async () => {
    const { publicKey, privateKey } = await generateKeyPair('ES256');
    const jwks = { keys: [await exportJWK(publicKey)] };
    const client_id = publish('keyed.json', {
      token_endpoint_auth_method: 'private_key_jwt',
      jwks,
    });
    const { redeem, code } = await site.allow({ client_id });
    expect((await redeem(code)).status).toBe(401);

    const client_assertion = await new SignJWT({
      iss: client_id,
      sub: client_id,
      aud: site.issuer,
      jti: '1',
    })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1m')
      .sign(privateKey);
    const client_assertion_type = 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';
    expect((await redeem(code, { client_assertion, client_assertion_type })).status).toBe(200);
  });

  it.each([
    ['another-id', { client_id: `${PUBLISHER}/other.json` }],
    ['no-name', { client_name: undefined }],
    ['no-redirect-uris', { redirect_uris: undefined }],
    ['other-redirect-uris', { redirect_uris: ['https://agent.example/cb'] }],
  ])('is refused with %s', async (name, changes) => {
    const { page } = await site.begin({ client_id: publish(name, changes) });
    expect([page.status, page.url.origin]).toEqual([400, site.origin]);
    expect(fetched).toContain(`/${name}`);
  });

  it('may list a plain http address, to which no browser is sent', async () => {
    const redirect_uri = 'http://agent.example/cb';
    const client_id = publish('plain-http', { redirect_uris: [CALLBACK, redirect_uri] });
    const { page } = await site.begin({ client_id, redirect_uri });
    expect([page.status, page.url.origin]).toEqual([400, site.origin]);
    expect((await site.begin({ client_id })).page.status).toBe(200);
  });

  it('is refused when it is not JSON, or too long', async () => {
    documents.set('/text', 'client_id');
    for (const client_id of [`${PUBLISHER}/text`, publish('long', { more: 'x'.repeat(9000) })])
      expect((await site.begin({ client_id })).page.text).toContain('fetch failed');
  });

  it.each(['localhost', '127.0.0.1', '[::ffff:127.0.0.1]', '2130706433'])(
    'is not fetched from the private address %s, and the log says why',
    async (host) => {
      let connections = 0;
      const server = createServer((socket) => (connections++, socket.destroy())).listen(
        0,
        '127.0.0.1',
      );
      await new Promise((resolve) => server.on('listening', resolve));
      const client_id = `https://${host}:${(server.address() as any).port}/client.json`;
      const { page } = await site.begin({ client_id }).finally(() => server.close());
      expect([page.status, connections]).toEqual([400, 0]);
      if (host === 'localhost')
        expect(site.logs.warn.at(-1)).toMatch(
          /not a public address.*`login.metadataDocuments: false`/,
        );
    },
  );

  it('is not offered or fetched with `metadataDocuments: false`', async () => {
    const offline = await startLogin({ login: { metadataDocuments: false } });
    const metadata = await fetch(`${offline.origin}/.well-known/oauth-authorization-server`);
    expect(await metadata.json()).not.toHaveProperty('client_id_metadata_document_supported');
    expect((await offline.begin({ client_id: publish('unused.json') })).page.status).toBe(400);
    expect(fetched).not.toContain('/unused.json');
    expect(await offline.whoIs(await offline.signIn())).toBe('ada');
  });

  it.each([
    ['absent', undefined],
    ['a-page', '<h1>Back soon</h1>'],
    ['too-long', { keys: [], more: 'x'.repeat(70_000) }],
  ])('answers 503 while the keys that it names are %s', async (name, keys) => {
    documents.set(`/keys-${name}`, keys);
    const { privateKey } = await generateKeyPair('ES256');
    const client_id = publish(`lost-keys-${name}.json`, {
      token_endpoint_auth_method: 'private_key_jwt',
      jwks_uri: `${PUBLISHER}/keys-${name}`,
    });
    const { redeem, code } = await site.allow({ client_id });
    const client_assertion = await new SignJWT({
      iss: client_id,
      sub: client_id,
      aud: site.issuer,
      jti: '2',
    })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1m')
      .sign(privateKey);
    const client_assertion_type = 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';
    expect((await redeem(code, { client_assertion, client_assertion_type })).status).toBe(503);
  });

  it('costs the client no tokens while its host is down', async () => {
    const tokens = await site.signIn({ client_id: publish('down.json') });
    documents.delete('/down.json');
    passTime(MINUTE);
    expect((await site.refresh(tokens)).json.error).toBe('temporarily_unavailable');
    publish('down.json');
    expect((await site.refresh(tokens)).status).toBe(200);
  });

  it('is fetched at most 300 times for one address', async () => {
    passTime(20 * MINUTE);
    const tokens = { client_id: `${PUBLISHER}/absent.json`, refresh_token: 'x' };
    for (let count = 0; count < 300; count++) await site.refresh(tokens);
    expect((await site.refresh(tokens)).status).toBe(429);
    expect(fetched.filter((path) => path === '/absent.json')).toHaveLength(300);
  });
});
