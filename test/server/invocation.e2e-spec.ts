import { Controller, Get } from '@nestjs/common';
import { RouterResponseController } from '@nestjs/core/router/router-response-controller.js';
import { McpTool } from 'nestjs-mcp-controllers';
import { Cancellation } from '../../src/common/cancellation.js';
import { admit } from '../../src/invocation/admit.js';
import { invoke } from '../../src/invocation/invoke.js';
import { findHost } from '../../src/module/server-host.js';
import { express } from '../support/adapters.js';
import { startApp } from '../support/app.js';

const ran: string[] = [];

@Controller()
class ReportsController {
  @Get('open')
  @McpTool({ name: 'open' })
  open() {
    return { runs: ran.push('open') };
  }

  @Get('hidden')
  @McpTool({ name: 'hidden' })
  hidden() {
    ran.push('hidden');
  }

  @Get('scoped')
  @McpTool({ name: 'scoped', scopes: ['admin'] })
  scoped() {
    ran.push('scoped');
  }
}

it('checks a call that the transport has not seen, as one made from another call', async () => {
  const { app } = await startApp({
    controllers: [ReportsController],
    mcp: {
      authorizer: { authorize: () => ({ subject: 'ada', tools: ['open', 'scoped'] }) },
      rateLimit: { limit: 3, windowMs: 600_000 },
    },
  });
  const { server } = findHost(app)!.find()!;
  const request = { headers: {}, method: 'POST', url: '/mcp' };
  const sender = { request, headers: {}, peer: {}, cancellation: new Cancellation() };
  const caller: any = await admit(server, sender as any, [[{}]]);
  const call = (name: string) => invoke(server, caller, { kind: 'tool', name });

  expect(await call('hidden')).toMatchObject({
    error: { status: 404, message: 'Tool hidden not found' },
  });
  expect(await call('scoped')).toMatchObject({ error: { status: 403 } });
  expect(await call('open')).toMatchObject({ json: { value: { runs: 1 } } });
  expect(await call('open')).toMatchObject({ error: { status: 429 } });
  expect(ran).toEqual(['open']);
});

describe('a patch of Nest that does not take hold', () => {
  it('stops the boot when the router goes round it', async () => {
    const { prototype } = RouterResponseController;
    const original = Reflect.get(prototype, 'setStatus');
    // As a later Nest might: the status is set without the adapter.
    prototype.setStatus = (response: any, code) => void (response.statusCode = code);
    await expect(startApp({ controllers: [ReportsController] }))
      .rejects.toThrow(/this version of Nest: its router does not call the patched status\(\)/)
      .finally(() => (prototype.setStatus = original));
  });

  it('is reported when the app closes without the step ahead of its hooks', async () => {
    const adapter = { create: () => Object.assign(express.create(), { beforeClose() {} }) };
    const { app, close, logs } = await startApp({ controllers: [ReportsController], adapter });
    Object.assign(app.getHttpAdapter(), { beforeClose() {} });
    await close();
    expect(logs.warn).toEqual([expect.stringContaining('Nest did not call beforeClose()')]);
  });
});
