import { Controller, Get, Post, Req, UseGuards, VersioningType } from '@nestjs/common';
import { AuthGuard } from '@nestjs/passport';
import helmet from 'helmet';
import { McpLoginService, McpTool } from 'nestjs-mcp-controllers';
import { bearer } from '../production/support.js';
import { adapters } from '../support/adapters.js';
import { connect, resultOf } from '../support/app.js';
import { fakeIntervals } from '../support/fake-intervals.js';
import { modern, rpc } from '../support/raw.js';
import { confirmation, connectWithTasks } from '../tasks/support.js';
import { startLogin, type Site } from './support.js';

const job = { status: 'get_export', arguments: () => ({}), state: () => 'completed' as const };

@Controller('exports')
@UseGuards(AuthGuard('jwt'))
class ExportsController {
  @Post('now')
  @McpTool({ name: 'export_now', task: true, scopes: ['notes:write'] })
  now(@Req() request: any) {
    return request.user;
  }

  @Post()
  @McpTool({ name: 'export_later', task: job })
  later() {
    return { queued: true };
  }

  @Get()
  @McpTool({ name: 'get_export' })
  get(@Req() request: any) {
    return request.user;
  }
}

describe.each(adapters)('a login beside other features, on $name', (adapter) => {
  let site: Site;
  afterEach(() => void jest.useRealTimers());
  beforeAll(async () => {
    site = await startLogin({
      adapter,
      controllers: [ExportsController],
      mcp: { appMiddleware: false, search: true, sessions: true, confirmation },
      setup(app) {
        app.setGlobalPrefix('api');
        app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
        app.enableCors({ origin: 'https://front.example' });
        app.use(helmet());
      },
    });
  });

  it("serves its pages outside the prefix, with its own headers in place of helmet's", async () => {
    const { page, consent, code } = await site.allow();
    expect([page.url.pathname, code]).toEqual([
      expect.stringMatching(/^\/mcp\/oauth\//),
      expect.any(String),
    ]);
    for (const { headers } of [page, consent]) {
      expect(headers.has('x-dns-prefetch-control')).toBe(true);
      expect(headers.get('content-security-policy')).not.toContain('form-action');
      expect(headers.get('referrer-policy')).toBe('same-origin');
      expect(headers.get('x-frame-options')).toBe('DENY');
    }
  });

  it('keeps tasks across a refresh, for their user alone, until the agent is revoked', async () => {
    const tokens = await site.signIn();
    const as = ({ access_token }: any) => connectWithTasks(site.url, bearer(access_token));
    const first = await as(tokens);
    const ids = [
      await first.start('call_write_tool', { name: 'export_now' }),
      await first.start('call_write_tool', { name: 'export_later' }),
    ];
    const renewed = await as((await site.refresh(tokens)).json);
    const max = await as(await site.signIn({}, 'max'));
    for (const id of ids) {
      await expect(max.get(id)).rejects.toThrow('Task not found');
      expect(resultOf((await renewed.ended(id)).result)).toEqual({ id: 'ada' });
    }
    await site.app.get(McpLoginService).revoke('ada');
    await expect(renewed.get(ids[0])).rejects.toThrow('Unauthorized');
  });

  it('ends a stream of notifications once its agent is revoked', async () => {
    const { body, headers }: any = modern(
      rpc('subscriptions/listen', { notifications: { toolsListChanged: true } }),
      { 'content-type': 'application/json', ...bearer((await site.signIn()).access_token) },
    );
    fakeIntervals();
    const stream = await fetch(site.url, {
      method: 'POST',
      headers: JSON.parse(JSON.stringify(headers)),
      body: JSON.stringify(body),
    });
    await site.app.get(McpLoginService).revoke('ada');
    await jest.advanceTimersByTimeAsync(60_000);
    expect(await stream.text()).toContain('acknowledged');
  });

  it('serves a 2025 client in an MCP session', async () => {
    const headers = bearer((await site.signIn()).access_token);
    const client = await connect(site.url, { era: 'legacy', headers });
    const result = await client.callTool({ name: 'call_read_tool', arguments: { name: 'whoami' } });
    expect(resultOf(result)).toEqual({ id: 'ada' });
    expect(site.logs.error).toEqual([]);
  });
});
