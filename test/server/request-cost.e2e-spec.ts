import { once } from 'node:events';
import { connect } from 'node:net';
import { Body, Controller, Get, Post, Req } from '@nestjs/common';
import { definePrompt, getMcpCall, McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { aborted, call, gate, modern, rpc, send } from '../support/raw.js';

let onWait: (signal: AbortSignal) => void;
const never = () => new Promise<never>(() => {});

@Controller()
class CostController {
  @Post('echo')
  @McpTool({ name: 'echo' })
  echo(@Body() body: object) {
    return body;
  }
  @Get('wait')
  @McpTool({ name: 'wait' })
  wait(@Req() request) {
    onWait(getMcpCall(request)!.signal);
    return never();
  }
  @Post('fixed')
  @McpTool({ name: 'fixed', fixed: { tenant: never } })
  fixed(@Body() body: object) {
    return body;
  }
  @Post('confirm')
  @McpTool({ name: 'confirm', confirm: never })
  confirm() {}
}
const controllers = [CostController];
const lines = Array.from({ length: 10_000 }, () => ({}));

/** How often a text that holds the whole MCP request is parsed. */
async function parsesOf(run: () => Promise<unknown>) {
  const parse = jest.spyOn(JSON, 'parse');
  try {
    await run();
    return parse.mock.calls.filter(([text]) => /"tools\/call".*"lines"/.test(text)).length;
  } finally {
    parse.mockRestore();
  }
}

/** Two POSTs on one connection, the second before the first is answered. */
function sendTwo(url: string, body: object) {
  const text = JSON.stringify(body);
  const post = `POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${text.length}\r\n\r\n${text}`;
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write(post + post);
  return socket;
}

describe.each(adapters)('a request on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let seen: { tool?: string; body?: any };
  beforeAll(async () => {
    const authorize = ({ request: { headers }, request, tool }) => {
      seen = { tool, body: headers['x-read'] && request.body };
      if (seen.body) seen.body.params.arguments.lines = 'changed';
      return !headers['x-refuse'] && { subject: 'ada' };
    };
    const mcp = { authorizer: { authorize }, search: true };
    server = await startApp({ adapter, controllers, mcp });
  });
  const post = (body: unknown, headers = {}) => send(server.url, { body, headers });

  it.each([
    ['small', [], 1],
    ['large', lines, 0],
  ])('that is %s is parsed once at most', async (_, items, whenRefused) => {
    const body = JSON.stringify(call('echo', { lines: items }));
    expect(await parsesOf(() => post(body))).toBe(1);
    expect(await parsesOf(() => post(body, { 'x-refuse': '1' }))).toBe(whenRefused);
  });

  it.each([
    ['a tool', { arguments: { lines }, name: 'echo' }],
    [
      'a tool inside JSON text',
      {
        name: 'call_write_tool',
        arguments: JSON.stringify({ arguments: { lines }, name: 'echo' }),
      },
    ],
  ])('that is large and names %s last is authorized by that name', async (_, params) => {
    const body = rpc('tools/call', params, 7);
    const refusal = await post(body, { 'x-refuse': '1' });
    expect([refusal.status, refusal.json.id, seen.tool]).toEqual([401, 7, 'echo']);
    expect(resultOf((await post(body)).json.result)).toEqual({ lines });
  });

  it('that is large and malformed gets a parse error, and runs nothing under another name', async () => {
    const cut = (value: object) => JSON.stringify(value).slice(0, -1);
    expect((await post(cut(call('echo', { lines })))).json.error.code).toBe(-32700);
    const misnamed = await post(call('call_write_tool', cut({ name: 'echo', lines })));
    expect([misnamed.status, misnamed.json.error.code]).toEqual([400, -32600]);
  });

  it('whose id or name is huge is refused, and the authorizer is not shown it', async () => {
    const text = 'x'.repeat(300_000);
    for (const body of [call(text), call('echo', {}, text)]) {
      const refused = await send(server.url, { body, headers: { 'x-refuse': '1' } });
      expect([refused.status, refused.json.id, seen.tool]).toEqual([401, null, undefined]);
      const { status, json } = await send(server.url, { body });
      expect([status, json.error.message]).toEqual([413, expect.stringContaining('262144')]);
    }
  });

  it('has a `body` for the app that is a copy of its own', async () => {
    const { json } = await post(call('echo', { lines }), { 'x-read': '1' });
    expect([seen.body.method, resultOf(json.result)]).toEqual(['tools/call', { lines }]);
  });

  it('that waits behind another is freed when the client hangs up', async () => {
    const signals: AbortSignal[] = [];
    const both = gate();
    onWait = (signal) => signals.push(signal) === 2 && both.open();
    const { url, close } = await startApp({
      adapter,
      controllers,
      mcp: { limits: { shutdownMs: 600_000, timeoutMs: 600_000 } },
    });
    const socket = sendTwo(url, call('wait'));
    await both.opened;
    await once(socket.destroy(), 'close');
    const reasons = await Promise.all(signals.map(aborted));
    expect(reasons.map(({ name }) => name)).toEqual(['AbortError', 'AbortError']);
    // It would wait `shutdownMs` for an exchange that is still kept.
    await close();
  });
});

describe('a request', () => {
  let server: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => {
    const authorize = ({ request }) => (request.headers['x-hang'] ? never() : { subject: 'ada' });
    const input = z.object({ topic: z.string() });
    const prompts = [
      definePrompt({ name: 'plan', input, complete: { topic: never }, render: () => 'Plan.' }),
    ];
    const limits = { maxDepth: 7, timeoutMs: 300 };
    server = await startApp({ controllers, mcp: { authorizer: { authorize }, limits, prompts } });
  });

  it('is refused when the authorizer outlasts `limits.timeoutMs`', async () => {
    const { status, json } = await send(server.url, {
      body: rpc('ping'),
      headers: { 'x-hang': '1' },
    });
    expect([status, json.error.message]).toEqual([503, expect.stringContaining('timeoutMs')]);
    expect(server.logs.error.join()).toContain('authorizer');
  });

  it.each(['fixed', 'confirm'])('fails when a `%s` function outlasts it', async (name) => {
    const { json } = await send(server.url, modern(call(name), {}, { elicitation: {} }));
    expect(errorOf(json.result)).toMatchObject({
      status: 504,
      message: expect.stringMatching(`\`${name}\` function .*300 ms.*Nothing was run`),
    });
  });

  it('fails when a `complete` function outlasts it', async () => {
    const ref = { type: 'ref/prompt', name: 'plan' };
    const body = rpc('completion/complete', { ref, argument: { name: 'topic', value: '' } });
    expect((await send(server.url, { body })).json.error.message).toContain('300 ms');
  });

  it.each([6, 2000, 20_000])('is refused for arguments in text %i levels deep', async (levels) => {
    const text = `{"a":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`;
    for (const request of [{ body: call('echo', text) }, modern(call('echo', text))]) {
      const { status, json } = await send(server.url, request);
      expect([status, json.error.message]).toEqual([400, expect.stringContaining('maxDepth (7)')]);
    }
  });

  it('is answered when its batch also holds its cancellation', async () => {
    const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
    const { json } = await send(server.url, { body: [call('echo', '{"a":[[[[1]]]]}'), cancel] });
    expect(json.map(({ result }) => resultOf(result))).toEqual([{ a: [[[[1]]]] }]);
  });
});
