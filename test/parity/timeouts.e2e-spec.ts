import { once } from 'node:events';
import { Controller, Get } from '@nestjs/common';
import { McpRegistry, McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { errorOf, startApp } from '../support/app.js';
import { call, send } from '../support/raw.js';
import { openStream } from './open-stream.js';

@Controller()
class SlowController {
  @Get('answered')
  @McpTool({ name: 'answered' })
  answered() {
    return new Promise(() => {});
  }
  @Get('dropped')
  @McpTool({ name: 'dropped' })
  dropped() {
    return new Promise(() => {});
  }
}

describe.each(adapters)('a socket timeout that middleware sets, on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => {
    const timeout = (request, response, next) => {
      if (request.url === '/dropped') request.setTimeout(20);
      else if (request.url === '/answered')
        response.setTimeout(20, () => response.writeHead(408).end());
      next();
    };
    const setup = (app) => app.use(timeout);
    server = await startApp({ adapter, controllers: [SlowController], setup });
  });
  const overHttp = (name) => send(`${server.origin}/${name}`, { method: 'GET' });
  const asTool = async (name) =>
    errorOf((await send(server.url, { body: call(name) })).json.result);

  it("gives the middleware's answer", async () => {
    expect((await overHttp('answered')).status).toBe(408);
    expect((await asTool('answered')).status).toBe(408);
  });

  it('breaks the request off when nothing listens', async () => {
    await expect(overHttp('dropped')).rejects.toThrow('socket hang up');
    expect((await asTool('dropped')).message).toMatch(/broke off/);
  });
});

describe.each(adapters)('a timeout that middleware sets on every response, on $name', (adapter) => {
  const TIMEOUT_MS = 500;
  const tooLate: string[] = [];
  const timeout = (request, response, next) => {
    response.setTimeout(TIMEOUT_MS, () =>
      response.headersSent ? tooLate.push(request.url) : response.writeHead(408).end(),
    );
    next();
  };

  it('answers a slow call, and leaves a silent stream open', async () => {
    const setup = (app) => app.use(timeout);
    const server = await startApp({ adapter, controllers: [SlowController], setup });
    // The first request loads the SDK.
    await send(server.url, { body: call('unknown') });
    const stream = await openStream(server.url);

    expect((await send(server.url, { body: call('answered') })).status).toBe(408);
    server.app.get(McpRegistry).notifyToolsChanged();
    expect(String(await once(stream, 'data'))).toContain('list_changed');
    stream.destroy();
    expect([tooLate, server.logs.error]).toEqual([[], []]);
  });
});
