import { once } from 'node:events';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import {
  Body,
  Controller,
  Get,
  Injectable,
  Post,
  Query,
  Req,
  StreamableFile,
} from '@nestjs/common';
import { defineResource, defineTool, getMcpCall, McpResult, McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { aborted, call, gate, initialize, modern, rpc, send } from '../support/raw.js';

let started = gate<AbortSignal>();
let release = gate();
let endless: Readable;
beforeEach(() => void ([started, release] = [gate(), gate()]));

@Controller()
class LimitsController {
  @Post('echo')
  @McpTool({ name: 'echo' })
  echo(@Body() body: object) {
    return body;
  }

  @Get('bytes')
  @McpTool({ name: 'bytes' })
  bytes(@Query('size') size: number, @Query('type') type: string) {
    return new StreamableFile(Buffer.alloc(Number(size), 'x'), { type });
  }

  @Get('endless')
  @McpTool({ name: 'endless' })
  endless() {
    endless = new Readable({
      read() {
        setImmediate(() => this.push(Buffer.alloc(500)));
      },
    });
    return new StreamableFile(endless);
  }

  @Get('wait')
  @McpTool({ name: 'wait' })
  async wait(@Req() request) {
    started.open(getMcpCall(request)!.signal);
    await release.opened;
    return { finished: true };
  }
}
const controllers = [LimitsController];

/** Sends the start of a body, never its end, and gives the answer. */
async function sendUnfinished(url: string, start: string, headers = {}) {
  const sending = request(url, {
    method: 'POST',
    agent: false,
    headers: { 'content-type': 'application/json', connection: 'keep-alive', ...headers },
  });
  sending.write(start);
  const [response] = await once(sending, 'response');
  const { error } = JSON.parse(Buffer.concat(await response.toArray()).toString());
  sending.destroy();
  return [response.statusCode, error.message];
}

describe.each(adapters)('limits on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let run: (name: string, args?: any) => Promise<any>;
  beforeAll(async () => {
    const limits = {
      maxBodyBytes: 2000,
      maxDepth: 6,
      maxBatch: 2,
      maxResultBytes: 1000,
      maxBinaryBytes: 3000,
    };
    const tools = [
      defineTool({
        name: 'image',
        execute: () => McpResult.image(Buffer.alloc(3001), 'image/png'),
      }),
      defineTool({ name: 'text', execute: () => McpResult.content('x'.repeat(1001)) }),
    ];
    const resources = [
      defineResource({ name: 'big', uri: 'app://big', read: () => ({ blob: Buffer.alloc(3001) }) }),
    ];
    server = await startApp({ adapter, controllers, mcp: { limits, tools, resources } });
    const client = await server.connect();
    run = (name, args) => client.callTool({ name, arguments: args });
  });

  it.each([
    ['maxBodyBytes', ' '.repeat(2001), {}, 413],
    ['maxBodyBytes', '{', { 'content-length': 2001 }, 413],
    ['maxDepth', '[[[[[[[', {}, 400],
    ['maxBatch', '[{},{},', {}, 400],
  ])('refuses a request past %s before it has ended', async (limit, start, headers, status) => {
    expect(await sendUnfinished(server.url, start, headers)).toEqual([
      status,
      expect.stringContaining(`limits.${limit}`),
    ]);
  });

  it('serves a request at the limits, and counts nothing inside a string', async () => {
    const args = { a: [[[1]]], text: '\\"[[[[[[[{{{{{{,,,\\' };
    const body = JSON.stringify(call('echo', args)).padEnd(2000);
    expect(resultOf((await send(server.url, { body })).json.result)).toEqual(args);
  });

  it.each([
    ['maxResultBytes', 'text/plain', 1000],
    ['maxBinaryBytes', 'image/png', 3000],
  ])('holds a result to %s', async (limit, type, size) => {
    expect((await run('bytes', { size, type })).isError).toBeFalsy();
    expect(errorOf(await run('bytes', { size: size + 1, type })).message).toMatch(
      new RegExp(`limits\\.${limit}.*Narrow the request.*did run`),
    );
  });

  it('holds McpResult and resources to them too', async () => {
    expect(errorOf(await run('image')).message).toContain('maxBinaryBytes');
    expect(errorOf(await run('text')).message).toContain('maxResultBytes');
    await expect((await server.connect()).readResource({ uri: 'app://big' })).rejects.toThrow(
      'maxBinaryBytes',
    );
  });

  it('stops reading an endless response', async () => {
    expect(errorOf(await run('endless')).code).toBe('result_too_large');
    await run('echo', {});
    expect(endless.destroyed || endless.isPaused()).toBe(true);
  });

  it('times a call out at `limits.timeoutMs`', async () => {
    const client = await (
      await startApp({ adapter, controllers, mcp: { limits: { timeoutMs: 20 } } })
    ).connect();
    expect(errorOf(await client.callTool({ name: 'wait' })).code).toBe('timeout');
  });
});

describe.each(adapters)('shutdown on $name', (adapter) => {
  // Nothing but the library may end the connections.
  const start = (mcp, providers: any[] = []) =>
    startApp({
      adapter,
      controllers,
      providers,
      mcp,
      appOptions: { forceCloseConnections: false },
    });

  it('lets a call in flight finish, and closes open streams', async () => {
    const server = await start({ sessions: true, limits: { shutdownMs: 600_000 } });
    const id = (await send(server.url, { body: initialize() })).headers['mcp-session-id'];
    const listen = modern(
      rpc('subscriptions/listen', { notifications: { toolsListChanged: true } }),
    );
    const streams = await Promise.all([
      fetch(server.url, { headers: { accept: 'text/event-stream', 'mcp-session-id': id } }),
      fetch(server.url, {
        method: 'POST',
        body: JSON.stringify(listen.body),
        headers: {
          ...JSON.parse(JSON.stringify(listen.headers)),
          'content-type': 'application/json',
        },
      }),
    ]);
    expect(streams.map(({ headers }) => headers.get('content-type'))).toEqual([
      'text/event-stream',
      'text/event-stream',
    ]);
    const calling = send(server.url, modern(call('wait')));
    const signal = await started.opened;

    const closing = server.close();
    expect((await send(server.url, modern(call('echo')))).status).toBe(503);
    release.open();
    expect(resultOf((await calling).json.result)).toEqual({ finished: true });
    await closing;
    expect(signal.aborted).toBe(false);
    expect(await Promise.all(streams.map((stream) => stream.text()))).toEqual([
      expect.any(String),
      expect.stringContaining('"resultType":"complete"'),
    ]);
  });

  it('ends a call at the deadline, and a request that never ends', async () => {
    const server = await start({ limits: { shutdownMs: 20 } });
    const unfinished = sendUnfinished(server.url, '{').catch(({ code }) => code);
    const calling = send(server.url, { body: call('wait') });
    const signal = await started.opened;

    await server.close();
    await aborted(signal);
    expect(errorOf((await calling).json.result).message).toMatch(
      /limits\.shutdownMs.*outcome is unknown/,
    );
    expect(await unfinished).toBe('ECONNRESET');
  });

  it("drains calls before the providers' `beforeApplicationShutdown`", async () => {
    const order: string[] = [];
    @Injectable()
    class Database {
      beforeApplicationShutdown() {
        order.push('database closed');
      }
    }
    const server = await start({}, [Database]);
    const calling = send(server.url, { body: call('wait') });
    await started.opened;
    const closing = server.close();
    await send(server.url, { body: rpc('ping') });
    order.push('call released');
    release.open();
    await Promise.all([calling, closing]);
    expect(order).toEqual(['call released', 'database closed']);
  });
});
