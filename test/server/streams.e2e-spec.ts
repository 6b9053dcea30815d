import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { Controller, Get, HttpException } from '@nestjs/common';
import {
  defineResource,
  McpAuthorizer,
  McpCtx,
  McpRegistry,
  McpTool,
  type McpContext,
} from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { eras, errorOf, startApp } from '../support/app.js';
import { fakeIntervals } from '../support/fake-intervals.js';
import { gate, initialize, modern, rpc, send } from '../support/raw.js';

// Far more than a connection's own buffers take.
const [STEPS, FILLER] = [1000, 'x'.repeat(50_000)];
let ended = gate<number>();
beforeEach(() => void (ended = gate()));

@Controller()
class StreamsController {
  @Get('count')
  @McpTool({ name: 'count', timeoutMs: 1000 })
  async count(@McpCtx() context: McpContext) {
    let step = 0;
    while (!context.signal.aborted && step < STEPS) await context.progress(++step, STEPS, FILLER);
    ended.open(step);
  }
  @Get('burst')
  @McpTool({ name: 'burst' })
  async burst(@McpCtx() context: McpContext) {
    for (let step = 1; step <= 100; step++) await context.progress(step, 100, FILLER);
  }
  @Get('shout')
  @McpTool({ name: 'shout' })
  async shout(@McpCtx() { sdk, signal }: McpContext) {
    const params = { level: 'info', data: FILLER };
    let step = 0;
    for (; !signal.aborted && step < STEPS; step++) {
      await sdk.mcpReq.notify({ method: 'notifications/message', params });
      await setImmediate();
    }
    ended.open(step);
  }
  @Get('zigzag')
  @McpTool({ name: 'zigzag' })
  async zigzag(@McpCtx() context: McpContext) {
    for (const step of [0, 2, 1, 2, NaN, 3]) await context.progress(step);
  }
  @Get('again')
  @McpTool({ name: 'again' })
  async again(@McpCtx() context: McpContext) {
    await context.progress(10);
    await context.progress(20);
    await context.ask({ message: 'Go on?' });
    await context.progress(30);
  }
}
const controllers = [StreamsController];
const resources = [defineResource({ name: 'note', uriTemplate: 'app://{id}', read: () => '' })];
const authorizer = {
  authorize: ({ request }) => ({ subject: request.headers.authorization ?? 'ada' }),
};
const withProgress = (name) => rpc('tools/call', { name, _meta: { progressToken: 1 } });
const listen = (authorization = 'ada', notifications: object = { toolsListChanged: true }) =>
  modern(rpc('subscriptions/listen', { notifications }), { authorization });

/** Sends a request, and reads nothing of its answer but the head. */
async function open(
  url: string,
  { method = 'POST', body, headers = {} }: any,
): Promise<IncomingMessage> {
  const all = JSON.parse(JSON.stringify({ 'content-type': 'application/json', ...headers }));
  const sending = request(url, { method, headers: all, agent: false });
  const [response] = await once(sending.end(JSON.stringify(body)), 'response');
  return response.on('error', () => {});
}
const messagesIn = (text: string) =>
  [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));
const stepsIn = (text: string) => messagesIn(text).flatMap(({ params }) => params?.progress ?? []);

describe.each(adapters)('a client that stops reading, on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => (server = await startApp({ adapter, controllers, mcp: { resources } })));

  it('holds a handler at its progress until the call times out', async () => {
    const response = await open(server.url, modern(withProgress('count')));
    const reached = await ended.opened;
    expect(reached).toBeLessThan(STEPS / 2);
    const text = Buffer.concat(await response.toArray()).toString();
    expect(stepsIn(text)).toHaveLength(reached);
    expect(errorOf(messagesIn(text).at(-1).result).code).toBe('timeout');
  });

  it('is hung up on when other messages pile up', async () => {
    const response = await open(server.url, modern(withProgress('shout')));
    expect(await ended.opened).toBeLessThan(STEPS / 2);
    await expect(response.toArray()).rejects.toThrow('aborted');
    expect(server.logs.warn.join()).toContain('unread');
  });

  it('gets repeated change notifications as one, and misses no URI', async () => {
    const [busy, last] = [`app://${'x'.repeat(8000)}`, 'app://last'];
    const response = await open(server.url, listen('ada', { resourceSubscriptions: [busy, last] }));
    const registry = server.app.get(McpRegistry);
    for (let count = 0; count < 2000; count++) registry.notifyResourceUpdated(busy);
    registry.notifyResourceUpdated(last);
    let text = '';
    for await (const chunk of response)
      if ((text += chunk).endsWith('\n\n') && text.includes(`"uri":"${last}"`)) break;
    expect(messagesIn(text).length).toBeLessThan(1000);
  });
});

describe('progress', () => {
  let server: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => (server = await startApp({ controllers, mcp: { sessions: true } })));

  it('reaches a client that reads, step by step', async () => {
    const { text } = await send(server.url, modern(withProgress('burst')));
    expect(stepsIn(text)).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
  });

  it.each(eras)('that does not go up is skipped, for a %s client', async (era) => {
    const steps: number[] = [];
    const client = await server.connect({ era });
    await client.callTool({ name: 'zigzag' }, { onprogress: (one) => steps.push(one.progress) });
    expect(steps).toEqual([0, 2, 3]);
  });

  it('does not start again when a question runs the handler again in one request', async () => {
    const steps: number[] = [];
    const client = await server.connect({ era: 'legacy', capabilities: { elicitation: {} } });
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
    await client.callTool({ name: 'again' }, { onprogress: (one) => steps.push(one.progress) });
    expect(steps).toEqual([10, 20, 30]);
  });
});

describe('open streams', () => {
  it('are limited for each subject and in all, and a closed one frees its place', async () => {
    const limits = { maxStreams: 3, maxStreamsPerSubject: 2 };
    const { url, app } = await startApp({ controllers, mcp: { authorizer, limits } });
    const refusalOf = async (subject) => {
      const { status, json } = await send(url, listen(subject));
      return [status, /limits\.\w+/.exec(json.error.message)?.[0]];
    };
    const connected = once(app.getHttpServer(), 'connection');
    const first = await open(url, listen('ada'));
    await open(url, listen('ada'));
    expect(await refusalOf('ada')).toEqual([429, 'limits.maxStreamsPerSubject']);
    expect((await open(url, listen('bob'))).statusCode).toBe(200);
    expect(await refusalOf('eve')).toEqual([503, 'limits.maxStreams']);

    const closed = once((await connected)[0], 'close');
    first.destroy();
    await closed;
    expect((await open(url, listen('ada'))).statusCode).toBe(200);
  });

  it('keep no large request', async () => {
    const { url } = await startApp({ controllers });
    const { status } = await send(
      url,
      listen('ada', { toolsListChanged: true, a: FILLER + FILLER }),
    );
    expect(status).toBe(413);
  });
});

describe.each(adapters)('a stream whose token has expired, on $name', (adapter) => {
  afterEach(() => void jest.useRealTimers());

  it.each(eras)('ends, though not while the authorizer is throttled (%s)', async (era) => {
    let status = 200;
    const guard = {
      canActivate(context) {
        const response = context.switchToHttp().getResponse();
        (response.raw ?? response).setHeader('x-checked', 'yes');
        if (status !== 200) throw new HttpException('Refused', status);
        return true;
      },
    };
    const mcp = { authorizer: McpAuthorizer.fromGuards(guard), sessions: true };
    const { url, app } = await startApp({ adapter, controllers, mcp });
    const session = (await send(url, { body: initialize() })).headers['mcp-session-id'];
    const get = {
      method: 'GET',
      headers: { accept: 'text/event-stream', 'mcp-session-id': session },
    };
    fakeIntervals();
    const response = await open(url, era === 'modern' ? listen() : get);
    const chunks = response[Symbol.asyncIterator]();
    const hearsOfChange = async (): Promise<boolean> => {
      await jest.advanceTimersByTimeAsync(60_000);
      app.get(McpRegistry).notifyToolsChanged();
      for (let next = await chunks.next(); !next.done; next = await chunks.next())
        if (String(next.value).includes('list_changed')) return true;
      return false;
    };

    expect(await hearsOfChange()).toBe(true);
    status = 429;
    expect(await hearsOfChange()).toBe(true);
    status = 401;
    expect(await hearsOfChange()).toBe(false);
  });
});

describe('MCP sessions', () => {
  async function start(sessions) {
    const { url } = await startApp({ controllers, mcp: { authorizer, sessions } });
    const begin = (authorization, capabilities?) =>
      send(url, { body: initialize(undefined, capabilities), headers: { authorization } });
    const survivorsOf = async (subjects: string[]) => {
      const opened: object[] = [];
      for (const authorization of subjects) {
        const id = (await begin(authorization)).headers['mcp-session-id'];
        opened.push({ authorization, 'mcp-session-id': id });
      }
      const pings = opened.map((headers) => send(url, { body: rpc('ping'), headers }));
      return (await Promise.all(pings)).flatMap(({ status }, index) =>
        status === 200 ? index : [],
      );
    };
    return { begin, survivorsOf };
  }

  it("past `maxPerSubject` end that subject's oldest", async () => {
    const { survivorsOf } = await start({ maxPerSubject: 2 });
    expect(await survivorsOf(['ada', 'eve', 'eve', 'eve'])).toEqual([0, 2, 3]);
  });

  it('past `maxSessions` end the oldest of whoever has the most', async () => {
    const { survivorsOf } = await start({ maxSessions: 3 });
    expect(await survivorsOf(['ada', 'eve', 'eve', 'eve', 'bob'])).toEqual([0, 3, 4]);
  });

  it('drop experimental capabilities, and refuse too many of any other kind', async () => {
    const { begin } = await start(true);
    const statuses = [
      { experimental: { a: { text: FILLER } } },
      { extensions: { a: { text: FILLER } } },
      { extensions: { a: { list: Array.from({ length: 200 }, () => ({})) } } },
    ].map(async (capabilities) => (await begin('ada', capabilities)).status);
    expect(await Promise.all(statuses)).toEqual([200, 413, 413]);
  });
});
