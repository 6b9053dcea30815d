import { McpLoginService } from 'nestjs-mcp-controllers';
import { Connections } from '../../src/login/connections.js';
import { MemoryStore } from '../../src/store/memory.store.js';
import { SealedRecords } from '../../src/store/sealed-records.js';
import { officialClient } from './official-client.js';
import { CALLBACK, MINUTE, passTime, SECRET, startLogin, startProxy } from './support.js';
import { PASSWORD } from './tracker.js';
import { FormBrowser, hiddenFieldsOf } from '../support/form-browser.js';

/** A memory store that calls `before` ahead of each operation on its records. */
function watchedStore(before: (method: string, ...args: any[]) => unknown) {
  const store = new MemoryStore();
  const real: any = store.records;
  const methods = ['get', 'set', 'list', 'take', 'add'].map((method) => [
    method,
    async (...args: any[]) => (await before(method, ...args), real[method](...args)),
  ]);
  return Object.assign(store, { records: Object.fromEntries(methods) });
}

it('keeps nothing in the store that can be read or used', async () => {
  const written: string[] = [];
  const store = watchedStore((_method, ...args) =>
    written.push(
      ...args.map((one) =>
        one instanceof Uint8Array ? Buffer.from(one).toString('latin1') : String(one),
      ),
    ),
  );
  const site = await startLogin({ mcp: { store } });
  const { client_id, client_secret } = (
    await site.register({ token_endpoint_auth_method: 'client_secret_post' })
  ).json;
  const { redeem, code, consent, page } = await site.allow({ client_id }, 'user12345');
  const { access_token, refresh_token } = (await redeem(code, { client_secret })).json;
  expect(await site.whoIs({ access_token })).toBe('user12345');

  const secrets = [
    PASSWORD,
    SECRET,
    client_secret,
    code,
    access_token,
    refresh_token,
    hiddenFieldsOf(consent).ticket,
  ];
  const facts = [client_id, 'user12345', 'Desk Agent', '127.0.0.1', page.url.pathname.slice(-20)];
  for (const text of [...secrets, ...facts]) {
    expect(text.length).toBeGreaterThan(8);
    expect(written.join()).not.toContain(text);
  }
});

it('rotates its secret with nobody signed out', async () => {
  const [store, proxy, newer] = [new MemoryStore(), await startProxy(), `${SECRET}, but newer`];
  const boot = (secret: unknown) => startLogin({ proxy, mcp: { store }, login: { secret } });
  const site = await boot(SECRET);
  const [active, idle, begun] = [await site.signIn(), await site.signIn(), await site.begin()];

  await boot([newer, SECRET]);
  expect(await site.whoIs(idle)).toBe('ada');
  expect(
    (await begun.browser.submit(begun.page, { username: 'ada', password: PASSWORD })).status,
  ).toBe(200);
  const refreshed = { ...active, ...(await site.refresh(active)).json };

  await boot([newer]);
  expect(await site.whoIs((await site.refresh(refreshed)).json)).toBe('ada');
  expect(await site.whoIs(idle)).toBe(401);
});

describe('when the store is down', () => {
  let failsAt = Infinity;
  let operations = 0;
  const store = watchedStore(() => {
    if (++operations >= failsAt) throw new Error('Connection refused');
  });
  let site: Awaited<ReturnType<typeof startLogin>>;
  beforeAll(async () => void (site = await startLogin({ mcp: { store } })));
  afterEach(() => void (failsAt = Infinity));

  it('answers 503 everywhere', async () => {
    const tokens = await site.signIn();
    const { browser, page, client_id } = await site.begin();
    failsAt = 0;
    const answers = [
      await site.use(tokens.access_token),
      await site.register(),
      await site.post('/revoke', { token: tokens.access_token, client_id }),
      (await site.begin({ client_id })).page,
      await browser.submit(page, { username: 'ada', password: PASSWORD }),
    ];
    expect(answers.map(({ status }) => status)).toEqual([503, 503, 503, 503, 503]);
    const service = site.app.get(McpLoginService);
    for (const use of [
      () => service.list('ada'),
      () => service.revoke('ada'),
      () => service.signIn({}, page.url.href, { subject: 'ada' }),
    ])
      await expect(use()).rejects.toMatchObject({ status: 503 });
    expect(site.logs.error.join()).toContain('Connection refused');
  });

  it('leaves a code and a refresh token good, at whichever step it fails', async () => {
    async function despiteFailures(request: () => Promise<any>) {
      for (let step = 1; step < 40; step++) {
        failsAt = operations + step;
        const { status, json } = await request();
        failsAt = Infinity;
        if (status === 200 && step > 5) return json;
        expect([status, json.error]).toEqual([503, 'temporarily_unavailable']);
      }
    }
    const { redeem, code, client_id } = await site.allow();
    const tokens = await despiteFailures(() => redeem(code));
    expect(
      await site.whoIs(await despiteFailures(() => site.refresh({ ...tokens, client_id }))),
    ).toBe('ada');
  });

  it('does not make the official client drop its tokens or start a login', async () => {
    const host = officialClient(site.url, CALLBACK);
    await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
    const browser = new FormBrowser(site.origin);
    const page = await browser.open(host.takeSignInUrl()!);
    const consent = await browser.submit(page, { username: 'ada', password: PASSWORD });
    await host.finish((await browser.submit(consent, { decision: 'allow' })).url);
    const { tokens } = host.saved;

    failsAt = 0;
    await expect(host.call('whoami')).rejects.toThrow();
    // The 401 for the expired token still gets through, and the refresh does not.
    passTime(61 * MINUTE);
    failsAt = operations + 2;
    await expect(host.call('whoami')).rejects.toThrow(/not possible right now/);
    expect([host.saved.tokens, host.takeSignInUrl()]).toEqual([tokens, undefined]);

    failsAt = Infinity;
    expect(await host.call('whoami')).toEqual({ id: 'ada' });
  });
});

describe('connections', () => {
  const consent = {
    user: { subject: 'ada' },
    clientId: 'a',
    clientName: 'A',
    resources: [],
    scopes: [],
  };
  const connectionsIn = ({ records }: MemoryStore) =>
    new Connections(new SealedRecords(records, SECRET, 'test'));

  it('stay ended when a refresh was under way', async () => {
    let beforeNextSet: (() => Promise<void>) | undefined;
    const connections = connectionsIn(
      watchedStore((method) => {
        if (method !== 'set') return undefined;
        const step = beforeNextSet;
        beforeNextSet = undefined;
        return step?.();
      }),
    );
    const id = await connections.open(consent);
    beforeNextSet = () => connections.end(id);
    await connections.renew(id, MINUTE);
    expect([beforeNextSet, await connections.find(id)]).toEqual([undefined, undefined]);
  });

  it('are at most 100 for a user, and the oldest ends first', async () => {
    const connections = connectionsIn(new MemoryStore());
    const ids = [await connections.open(consent)];
    passTime(1000);
    while (ids.length < 101) ids.push(await connections.open(consent));
    const found = await Promise.all(ids.map((id) => connections.find(id)));
    expect(ids.filter((_, index) => !found[index])).toEqual([ids[0]]);
  });
});
