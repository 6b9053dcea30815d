import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { generateKeyPair, SignJWT } from 'jose';
import { newerNode } from '../../scripts/newer-tools.js';
import { freePort } from '../production/support.js';
import { compileWithLibrary } from '../support/compile.js';
import { CALLBACK, oauthAt, serve } from './support.js';

const client_id = 'https://agent.example/client.json';
const hasNewerNode = process.env.CONFORMANCE_NODE || parseInt(process.versions.node) >= 24;

const closers: (() => unknown)[] = [];
afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

/** A loopback port that counts connections, and refuses each as a proxy would. */
async function countConnections() {
  const server = createServer((socket) => {
    counter.count++;
    socket.on('error', () => {}).resume();
    socket.end('HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close());
  const counter = { count: 0, port: (server.address() as AddressInfo).port };
  return counter;
}

let main: string;
let publisher: URL;
beforeAll(async () => {
  main = `${compileWithLibrary('test/login/dispatcher-app')}/test/login/dispatcher-app/main.js`;
  const document = { client_id, client_name: 'Web Agent', redirect_uris: [CALLBACK] };
  publisher = new URL(
    (await serve((_, response) => response.end(JSON.stringify(document)))).origin,
  );
});

describe.each([
  { name: "Node's own dispatcher" },
  { name: 'undici 7', undici: 'undici7' },
  { name: "undici 7's ProxyAgent", undici: 'undici7', hasProxy: true },
  { name: 'undici 8', undici: 'undici8', needsNewerNode: true },
  { name: "undici 8's ProxyAgent", undici: 'undici8', hasProxy: true, needsNewerNode: true },
  { name: 'NODE_USE_ENV_PROXY', hasProxy: true, needsNewerNode: true },
])('an app with $name', ({ undici, hasProxy = false, needsNewerNode }) => {
  const test = needsNewerNode && !hasNewerNode ? it.skip : it;

  test("fetches a public client's document, and nothing from a private address", async () => {
    const [proxy, internal] = [await countConnections(), await countConnections()];
    const proxyUrl = hasProxy ? `http://127.0.0.1:${proxy.port}` : '';
    const port = String(await freePort());
    const env =
      hasProxy && !undici
        ? { NODE_USE_ENV_PROXY: '1', HTTP_PROXY: proxyUrl, HTTPS_PROXY: proxyUrl }
        : {};
    const node = needsNewerNode ? newerNode() : process.execPath;
    const app = spawn(node, [main, port, publisher.port, undici ?? '', proxyUrl], { env });
    closers.push(() => app.kill() && once(app, 'exit'));
    let output = '';
    await new Promise((done, fail) => {
      app.once('close', () => fail(new Error(output)));
      for (const stream of [app.stdout, app.stderr])
        stream.on('data', (text) => (output += text).includes('Ready') && done(undefined));
    });
    expect(proxy.count > 0).toBe(hasProxy);
    proxy.count = 0;

    const site = oauthAt(`http://127.0.0.1:${port}/mcp`);
    expect(await site.whoIs(await site.signIn({ client_id }))).toBe('ada');

    for (const host of ['localhost', '127.0.0.1']) {
      const inside = `https://${host}:${internal.port}`;
      expect((await site.begin({ client_id: `${inside}/client.json` })).page.status).toBe(400);

      const metadata = {
        token_endpoint_auth_method: 'private_key_jwt',
        jwks_uri: `${inside}/keys`,
      };
      const keyed = (await site.register(metadata)).json.client_id;
      const { redeem, code } = await site.allow({ client_id: keyed });
      const client_assertion = await new SignJWT({
        iss: keyed,
        sub: keyed,
        aud: site.issuer,
        jti: host,
      })
        .setProtectedHeader({ alg: 'ES256' })
        .setExpirationTime('1m')
        .sign((await generateKeyPair('ES256')).privateKey);
      const client_assertion_type = 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';
      expect((await redeem(code, { client_assertion, client_assertion_type })).status).toBe(503);
    }
    expect([internal.count, proxy.count]).toEqual([0, 0]);
    expect(output).toContain('is not a public address');
  });
});
