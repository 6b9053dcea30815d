import { Body, Controller, Get, Injectable, Post, Query } from '@nestjs/common';
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { defineTool, McpCtx, McpEvents, McpTool } from 'nestjs-mcp-controllers';
import { checkHostRules } from '../../src/schema/host-rules.js';
import { eras, errorOf, resultOf, startApp } from '../support/app.js';
import { call, modern, rpc, send } from '../support/raw.js';

const ran: string[] = [];
const asked: { tool?: string; tools: string[] }[] = [];
const answer = (name: string) => (
  ran.push(name),
  {
    rows: [
      { id: 1, n: 'a' },
      { id: 2, n: 'b' },
    ],
  }
);

@Controller()
class RowsController {
  @Get('rows')
  @McpTool({ name: 'rows' })
  rows(@Query('q') q?: string) {
    return { ...answer('rows'), q };
  }
  @Post('search')
  @McpTool({ name: 'search', readOnlyHint: true })
  search(@Body() body: object) {
    return body;
  }
  @Get('scoped')
  @McpTool({ name: 'scoped', scopes: ['rows:read'] })
  scoped() {
    return answer('scoped');
  }
  @Get('view')
  @McpTool({ name: 'view', meta: { ui: { visibility: ['app'] } } })
  view() {
    return answer('view');
  }
  @Get('costly')
  @McpTool({ name: 'costly', confirm: true })
  async costly(@McpCtx() { progress }: any) {
    await progress(1, 1);
    return answer('costly');
  }
  @Post('write')
  @McpTool({ name: 'write' })
  write() {
    return answer('write');
  }
  @Post('hidden')
  @McpTool({ name: 'hidden', scopes: ['admin'] })
  hidden() {
    return answer('hidden');
  }
}

@Injectable()
class Authorizer {
  authorize({ request, tool, tools: entries }: any) {
    const tools = entries.map(({ name }) => name);
    asked.push({ tool, tools });
    const { 'x-user': subject = 'ada', 'x-blind': isBlind } = request.headers;
    return { subject, tools: tools.filter((name) => !isBlind && name !== 'hidden') };
  }
}

let server: Awaited<ReturnType<typeof startApp>>;
const read = (args: unknown, headers = {}) =>
  send(server.url, modern(call('call_read_tool', args), headers));
const resultOfRead = async (args: unknown) => resultOf((await read(args)).json.result);
const messageOfRead = async (args: unknown) => errorOf((await read(args)).json.result).message;

const LIMIT = 100;
beforeAll(async () => {
  const rateLimit = { limit: LIMIT, windowMs: 60_000 };
  const mcp: any = { authorizer: Authorizer, resultBudget: true, sessions: true, rateLimit };
  server = await startApp({ controllers: [RowsController], mcp });
});
beforeEach(() => void (ran.length = asked.length = 0));

it('is listed as read-only, with a schema that suits every host', async () => {
  for (const era of eras) {
    const listing: any = (await (await server.connect({ era })).listTools()).tools.at(-1);
    expect(listing).toMatchObject({ name: 'call_read_tool', annotations: { readOnlyHint: true } });
    expect(checkHostRules(listing.inputSchema, 'input')).toEqual([]);
  }
  const alone = await send(server.url, modern(rpc('tools/list'), { 'x-blind': '1' }));
  expect(alone.json.result.tools).toHaveLength(1);
});

it("is the named tool's call to the authorizer and in its event", async () => {
  const events: any[] = [];
  const stop = server.app
    .get(McpEvents)
    .on('mcp.tool.complete', (event: any) => void events.push(event));
  const args = { name: 'rows', arguments: { q: 'x' }, fields: ['q'] };
  expect(await resultOfRead(args)).toEqual({ q: 'x' });
  expect(await resultOfRead(JSON.stringify(args))).toEqual({ q: 'x' });
  stop();
  expect(asked.map(({ tool }) => tool)).toEqual(['rows', 'rows']);
  expect(asked[0].tools).not.toContain('call_read_tool');
  const event = { tool: 'rows', route: 'GET /rows', outcome: 'success' };
  expect(events).toMatchObject([event, event]);
});

it("has the named tool's span", async () => {
  const exporter = new InMemorySpanExporter();
  const spanProcessors = [new SimpleSpanProcessor(exporter)];
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));
  try {
    await read({ name: 'rows' });
    await spanProcessors[0].forceFlush();
    expect(exporter.getFinishedSpans()).toMatchObject([
      { name: 'tools/call rows', attributes: { 'gen_ai.tool.name': 'rows' } },
    ]);
  } finally {
    [context, trace].forEach((api) => api.disable());
  }
});

it.each(['hidden', 'view', 'nothing'])('does not know %s', async (name) => {
  const { error } = (await read({ name })).json;
  expect(error).toEqual({ code: -32602, message: `Tool ${name} not found` });
  expect(ran).toEqual([]);
});

it('answers 403 for a missing scope', async () => {
  const { status, headers } = await read({ name: 'scoped' });
  expect(status).toBe(403);
  expect(headers['www-authenticate']).toContain('scope="rows:read"');
  expect(ran).toEqual([]);
});

it('refuses a tool that writes, and itself', async () => {
  expect(await messageOfRead({ name: 'write' })).toContain('write is not read-only');
  const nested = { name: 'call_read_tool', arguments: { name: 'scoped' } };
  expect(await messageOfRead(nested)).toContain('is a built-in tool');
  expect(ran).toEqual([]);
});

it('counts once against the rate limit', async () => {
  const headers = { 'x-user': 'eager' };
  for (let sent = 0; sent < LIMIT; sent++) await read({ name: 'rows' }, headers);
  expect(ran).toHaveLength(LIMIT);
  expect((await read({ name: 'rows' }, headers)).status).toBe(429);
});

it.each(eras)('asks for approval and reports progress to a %s client', async (era) => {
  const client = await server.connect({ era, capabilities: { elicitation: {} } });
  const seen: unknown[] = [];
  const run = (action: any) => {
    client.setRequestHandler('elicitation/create', ({ params }) => {
      seen.push(params.message);
      return { action, content: {} };
    });
    const params = { name: 'call_read_tool', arguments: { name: 'costly', at: 'rows.1.id' } };
    return client.callTool(params, { onprogress: ({ total }) => total === 1 && seen.push(total) });
  };
  expect(errorOf(await run('decline')).code).toBe('declined');
  expect(resultOf(await run('accept'))).toBe(2);
  expect(seen).toEqual(['Run costly with {}?', 'Run costly with {}?', 1]);
  expect(ran).toEqual(['costly']);
});

it.each([
  [{ arguments: null, fields: ['rows.id'], find: null, at: null, offset: 1 }],
  [{ arguments: '{"q":"x"}', fields: '["rows.id"]', find: '', at: '', offset: '1' }],
  [{ arguments: '', fields: 'rows.id, ', find: 2, at: '[]', offset: 0 }],
])('reads %j as models mean it', async (args) => {
  expect(await resultOfRead({ name: 'rows', ...args })).toEqual({ rows: [{ id: 2 }] });
});

it.each([
  [{ name: undefined }, '"name" is required.'],
  [{ q: 'x' }, 'own arguments go in "arguments"'],
  [{ arguments: '{"q":' }, '"arguments" must be an object.'],
  [{ arguments: { z: 1 } }, '"z"'],
  [{ offset: -1, at: { a: 1 } }, /"at" must be.*"offset" must be/],
  [{ fields: Array(101).fill('a') }, 'at most 100'],
  [{ find: 'x'.repeat(201) }, 'at most 200'],
  [{ name: 'search', arguments: '{"a":'.repeat(2000) + 1 + '}'.repeat(2000) }, 'limits.maxDepth'],
])('explains bad arguments %#, and runs nothing', async (args, message) => {
  expect(await messageOfRead({ name: 'rows', ...args })).toMatch(message);
  expect(ran).toEqual([]);
});

it("is added by one tool's option too, and fails the boot on a name clash", async () => {
  const tools = [defineTool({ name: 'call_read_tool', resultBudget: true, execute() {} })];
  await expect(startApp({ mcp: { tools } })).rejects.toThrow(
    '`resultBudget` adds a built-in tool that has the name "call_read_tool" too',
  );
});
