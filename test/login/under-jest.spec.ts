import { McpLoginService } from 'nestjs-mcp-controllers';
import { bearer, call } from '../production/support.js';
import { startApp } from '../support/app.js';
import { Accounts, PasswordLogin, TrackerModule } from './tracker.js';

// What the Jest of `nest new` does, which compiles nothing in node_modules.
jest.mock('oidc-provider', () => {
  const source = require('node:fs').readFileSync(require.resolve('oidc-provider'), 'utf8');
  return new (require('node:vm').Script)(source);
});

const start = () =>
  startApp({
    imports: [TrackerModule],
    mcp: {
      publicUrl: 'http://127.0.0.1/mcp',
      imports: [TrackerModule],
      authorizer: PasswordLogin,
      login: { secret: 'a secret of at least thirty-two bytes' },
    },
  });

describe('a login whose oidc-provider cannot be loaded', () => {
  it("lets the app's own tests run under Jest, and admits nobody", async () => {
    const { app, origin, url, logs } = await start();
    expect(logs.warn).toContainEqual(expect.stringContaining('Jest cannot load oidc-provider'));
    const own = bearer(app.get(Accounts).tokenFor('ada')!);
    expect(await (await fetch(`${origin}/notes/me`, { headers: own })).json()).toEqual({
      id: 'ada',
    });

    for (const headers of [own, bearer('a'.repeat(43))])
      expect((await call(url, 'whoami', headers)).status).toBe(401);
    const login = app.get(McpLoginService);
    expect(await login.revoke('ada')).toBe(false);
    await expect(login.signIn({}, url, { subject: 'ada' })).rejects.toThrow('Jest cannot load');
  });

  it('stops the boot anywhere else', async () => {
    const env = jest.replaceProperty(process, 'env', { ...process.env, JEST_WORKER_ID: undefined });
    await expect(start()).rejects.toThrow('import statement');
    env.restore();
  });
});
