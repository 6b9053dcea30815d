import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpLoginService } from 'nestjs-mcp-controllers';
import { serve, startLogin } from '../login/support.js';
import { PASSWORD } from '../login/tracker.js';
import { FormBrowser } from '../support/form-browser.js';
import { claudeCode } from './claude-code.host.js';
import { codex } from './codex.host.js';
import { converse, HOST_TIMEOUT_MS, signIn } from './converse.js';
import { gemini } from './gemini.host.js';

const TOKEN_MS = 6000;
const whoami = { name: 'whoami', arguments: {} };

/** Claude Code and Codex name a document on their maker's site. A server on loopback stands in. */
async function serveMetadataDocuments(client_name: string) {
  const { origin } = await serve(({ headers }, response) => {
    response.setHeader('connection', 'close');
    const client_id = String(headers['x-client-id']);
    const path = /\/codex\/(.+)\/client\.json$/.exec(client_id)?.[1];
    const redirect_uris = ['localhost', '127.0.0.1'].map(
      (name) => `http://${name}/callback${path ? `/${path}` : ''}`,
    );
    response.end(
      JSON.stringify({ client_id, client_name, redirect_uris, token_endpoint_auth_method: 'none' }),
    );
  });
  // Under Jest, oidc-provider warns that it cannot guard its own fetch, which the login does not use.
  jest.spyOn(console, 'warn').mockImplementation();
  jest
    .spyOn(https, 'request')
    .mockImplementation((url: any, _options: any, listener: any) =>
      http.request(origin, { headers: { 'x-client-id': url.href } }, listener),
    );
}

it.each([
  { host: claudeCode, metadataDocuments: true, clientId: /^https:/ },
  { host: codex, metadataDocuments: true, clientId: /^https:/ },
  { host: gemini, metadataDocuments: true, clientId: /^[\w-]+$/ },
  { host: claudeCode, metadataDocuments: false, clientId: /^[\w-]+$/ },
  { host: codex, metadataDocuments: false, clientId: /^[\w-]+$/ },
])(
  '$host.name signs in, and stays in through parallel calls after its token expires (metadataDocuments: $metadataDocuments)',
  async ({ host, metadataDocuments, clientId }) => {
    await serveMetadataDocuments(host.name);
    const site = await startLogin({ login: { accessTokenTtlMs: TOKEN_MS, metadataDocuments } });
    const home = await signIn(host, site.url, async (url) => {
      const browser = new FormBrowser(site.origin);
      const form = await browser.open(url);
      const consent = await browser.submit(form, { username: 'ada', password: PASSWORD });
      const { url: callback } = await browser.submit(consent, { decision: 'allow' });
      expect(callback.hostname).toMatch(/^(localhost|127\.0\.0\.1)$/);
      await (await fetch(callback, { redirect: 'manual' })).text();
    });

    const steps = {
      first: whoami,
      parallel: () => sleep(TOKEN_MS + 1000, [whoami, whoami, whoami]),
      write: { name: 'purge', arguments: {} },
    };
    const { results } = await converse(host, site, steps, home);
    expect(results.first).toContain('{"id":"ada"}');
    expect(results.parallel.split('\n')).toEqual(Array(3).fill(results.first));
    expect(results.write).toContain('{"purged":true}');

    // A new process has only the refresh token that the host saved last.
    const later = await converse(host, site, { first: whoami }, home);
    expect(later.results.first).toBe(results.first);
    expect(await site.app.get(McpLoginService).list('ada')).toMatchObject([
      { clientId: expect.stringMatching(clientId) },
    ]);
    expect(site.logs.error).toEqual([]);
  },
  3 * HOST_TIMEOUT_MS,
);
