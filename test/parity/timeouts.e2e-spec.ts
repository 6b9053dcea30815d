import { Controller, Get } from '@nestjs/common';
import { McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { errorOf, startApp } from '../support/app.js';
import { call, send } from '../support/raw.js';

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
