import { createHash, randomBytes } from 'node:crypto';
import { request } from 'node:http';
import { MemoryStore } from '../../src/store/memory.store.js';
import { bearer, call, listen } from '../production/support.js';
import { startApp, type AppSpec } from '../support/app.js';
import { FormBrowser } from '../support/form-browser.js';
import { PASSWORD, PasswordLogin, TrackerModule } from './tracker.js';

export const SECRET = 'a secret of at least thirty-two bytes';
export const SCOPES = { 'notes:read': 'Read your notes', 'notes:write': 'Change and delete notes' };
/** Nothing listens there: the browser stops at a redirect to another origin. */
export const CALLBACK = 'http://127.0.0.1:9/callback';

// oidc-provider warns on Node 20 as it loads.
beforeAll(async () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation();
  await import('oidc-provider');
  warn.mockRestore();
});

const closers: (() => unknown)[] = [];
afterAll(() => Promise.all(closers.map((close) => close())));

/** A server on loopback that is closed when the test file ends. */
export async function serve(listener: Parameters<typeof listen>[0]) {
  const server = await listen(listener);
  closers.push(server.close);
  return server;
}

/** A reverse proxy, whose URL is known before the app boots and outlives it. */
export async function startProxy(prefix = '') {
  const { origin } = await serve((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const path = url!.startsWith(prefix) ? url!.slice(prefix.length) : url;
    const forwarded = request(proxy.pick() + path, { method, headers, agent: false }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
  });
  const proxy = { origin, url: `${origin}${prefix}/mcp`, pick: () => '' };
  return proxy;
}

interface LoginSpec extends AppSpec {
  login?: object;
  proxy?: Awaited<ReturnType<typeof startProxy>>;
}

/** The tracker with a login, behind a proxy. */
export async function startLogin({ login, proxy, mcp, ...spec }: LoginSpec = {}) {
  proxy ??= await startProxy();
  const started = await startApp({
    ...spec,
    imports: [TrackerModule, ...(spec.imports ?? [])],
    mcp: {
      title: 'Acme Notes',
      publicUrl: proxy.url,
      imports: [TrackerModule],
      authorizer: PasswordLogin,
      store: new MemoryStore(),
      login: { secret: SECRET, scopes: SCOPES, ...login },
      ...mcp,
    },
  });
  proxy.pick = () => started.origin;
  return { ...started, ...oauthAt(proxy.url), proxy, directOrigin: started.origin };
}

export type Site = Awaited<ReturnType<typeof startLogin>>;

async function answerOf(response: Response) {
  const text = await response.text();
  const { status, headers } = response;
  return { status, headers, text, json: text.startsWith('{') ? JSON.parse(text) : undefined };
}

const paramsOf = (params: object) =>
  new URLSearchParams(Object.entries(params).filter(([, value]) => value !== undefined));

/** An OAuth client in single steps, each of which a test can get wrong on purpose. */
export function oauthAt(url: string) {
  const { origin } = new URL(url);
  const issuer = `${url}/oauth`;
  const post = (path: string, params: object, headers = {}) =>
    fetch(issuer + path, { method: 'POST', body: paramsOf(params), headers }).then(answerOf);

  const register = (metadata = {}, headers = {}) =>
    fetch(`${issuer}/register`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({
        client_name: 'Desk Agent',
        redirect_uris: [CALLBACK],
        token_endpoint_auth_method: 'none',
        ...metadata,
      }),
    }).then(answerOf);

  /** Sends a browser to the authorization endpoint. */
  async function begin(params: Record<string, any> = {}, browser = new FormBrowser(origin)) {
    const client_id: string = params.client_id ?? (await register()).json.client_id;
    const code_verifier = randomBytes(32).toString('base64url');
    const query = {
      client_id,
      response_type: 'code',
      redirect_uri: CALLBACK,
      code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
      code_challenge_method: 'S256',
      resource: url,
      state: 'some state',
      ...params,
    };
    const page = await browser.open(`${issuer}/authorize?${paramsOf(query).toString()}`);
    const redeem = (code: string | null, more = {}, headers = {}) => {
      const { redirect_uri, resource } = query;
      const grant = { grant_type: 'authorization_code', code, code_verifier };
      return post('/token', { ...grant, client_id, redirect_uri, resource, ...more }, headers);
    };
    return { browser, page, client_id, redeem };
  }

  /** Goes through both pages, up to the code. */
  async function allow(params = {}, username = 'ada', browser?: FormBrowser) {
    const flow = await begin(params, browser);
    const consent = await flow.browser.submit(flow.page, { username, password: PASSWORD });
    const back = (await flow.browser.submit(consent, { decision: 'allow' })).url;
    return { ...flow, consent, back, code: back.searchParams.get('code') };
  }

  async function signIn(params = {}, username = 'ada', browser?: FormBrowser) {
    const { redeem, code, client_id } = await allow(params, username, browser);
    const { status, json } = await redeem(code);
    expect([status, json.error_description]).toEqual([200, undefined]);
    return { ...json, client_id };
  }

  const use = (token: string, tool = 'whoami') => call(url, tool, bearer(token));

  return {
    url,
    origin,
    issuer,
    post,
    register,
    begin,
    allow,
    signIn,
    use,
    refresh: ({ client_id, refresh_token }: any, more = {}) =>
      post('/token', { grant_type: 'refresh_token', client_id, refresh_token, ...more }),
    /** The user whom the app's guard sees, or else the HTTP status. */
    async whoIs({ access_token }: any) {
      const { status, json } = await use(access_token);
      return status === 200 ? json.result.structuredContent.result.id : status;
    },
  };
}

afterEach(() => jest.restoreAllMocks());

/** Moves the clock on, until the test ends. */
export function passTime(ms: number) {
  const now = Date.now() + ms;
  const start = performance.now();
  jest.spyOn(Date, 'now').mockImplementation(() => Math.round(now + performance.now() - start));
}
export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;
