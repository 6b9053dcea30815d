import { Controller, Get, Headers } from '@nestjs/common';
import { McpAuthorizer, McpTool } from 'nestjs-mcp-controllers';
import { resultOf, startApp } from '../support/app.js';
import { call, rpc, send } from '../support/raw.js';

@Controller()
class HeadersController {
  @Get('headers')
  @McpTool({ name: 'headers' })
  headers(@Headers() headers) {
    return headers;
  }
}
const controllers = [HeadersController];

it.each([
  [{}, 'localhost:3000', 200],
  [{}, 'rebound.example:3000', 403],
  [{ allowedOrigins: ['https://app.example'] }, 'rebound.example', 403],
  [{ allowedHosts: ['api.example'] }, 'api.example:8443', 200],
  [{ publicUrl: 'https://api.example/mcp' }, 'API.example:443', 200],
  [{ publicUrl: 'https://api.example/mcp' }, 'api.example.rebound.example', 403],
])('with %j, `Origin: null` on the Host %s gets %i', async (mcp, host, status) => {
  const { url } = await startApp({ controllers, mcp });
  const headers = { origin: 'null', host };
  expect((await send(url, { body: call('headers'), headers })).status).toBe(status);
});

it('`Connection` sheds no credential, and nothing that a proxy vouches for', async () => {
  const { url } = await startApp({ controllers });
  const kept = [
    'cf-connecting-ip',
    'true-client-ip',
    'fly-client-ip',
    'x-original-forwarded-for',
    'via',
    'referer',
    'authorization',
  ];
  const names = [...kept, 'x-hop'];
  const headers = {
    ...Object.fromEntries(names.map((name) => [name, 'sent'])),
    connection: names.join(' , ').toUpperCase(),
  };
  const seen = resultOf((await send(url, { body: call('headers'), headers })).json.result);
  expect(names.filter((name) => seen[name] === 'sent')).toEqual(kept);
});

describe('a `request.user` with no id of its own', () => {
  const warningsFor = async (user, ...refine: any[]) => {
    class SessionGuard {
      canActivate(context) {
        context.switchToHttp().getRequest().user = user;
        return true;
      }
    }
    const authorizer = (McpAuthorizer.fromGuards as any)(SessionGuard, ...refine);
    const { url, logs } = await startApp({ controllers, mcp: { authorizer } });
    for (const id of [1, 2])
      expect((await send(url, { body: rpc('ping', {}, id) })).status).toBe(200);
    return logs.warn.filter((line) => line.includes('request.user'));
  };
  const nested = { workspace: { id: 'w1' }, user: { id: 'u1' } };

  it('is warned of once, with the function to add', async () => {
    expect(await warningsFor(nested)).toEqual([
      expect.stringMatching(/fromGuards\(SessionGuard, \(decision\) => .*claims.*\.user\.id\)/),
    ]);
  });

  it('is not warned of once a function names the subject, nor is no user at all', async () => {
    const refine = (decision) => ({ ...decision, subject: decision.claims.user.id });
    expect(await warningsFor(nested, refine)).toEqual([]);
    expect(await warningsFor(undefined)).toEqual([]);
  });
});
