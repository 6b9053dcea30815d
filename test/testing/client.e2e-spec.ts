import { once } from 'node:events';
import { Controller, Get, Req, type INestApplication } from '@nestjs/common';
import {
  definePrompt,
  defineResource,
  defineTool,
  McpModule,
  McpRegistry,
  McpTool,
} from 'nestjs-mcp-controllers';
import { createMcpTestClient, type McpTestClientOptions } from 'nestjs-mcp-controllers/testing';
import { z } from 'zod';
import { adapters, express, nestMajor } from '../support/adapters.js';
import { eras, errorOf, resultOf } from '../support/app.js';
import { createApp } from './support.js';

@Controller()
class WhoController {
  @Get('who')
  @McpTool({ name: 'who' })
  who(@Req() { headers, socket }: any) {
    return { host: headers.host, token: headers.authorization, ip: socket.remoteAddress };
  }
}

let onHandlerAborted: () => void;
const tools = [
  defineTool({
    name: 'greet',
    async execute(_args, context) {
      const form = z.object({ name: z.string() });
      return (await context.ask({ message: 'Who?', form })).content;
    },
  }),
  defineTool({
    name: 'wait',
    async execute(_args, context) {
      await context.progress(1, 2);
      if (!context.signal.aborted) await once(context.signal, 'abort');
      onHandlerAborted();
    },
  }),
];
const metadata = () => ({
  controllers: [WhoController],
  imports: [
    McpModule.forRoot({
      sessions: true,
      authorizer: {
        authorize: ({ request }) => request.headers.authorization === 'good' && { subject: 'ann' },
      },
      tools,
      resources: [defineResource({ name: 'motd', uri: 'app://motd', read: () => 'Hello' })],
      prompts: [definePrompt({ name: 'plan', render: () => 'Plan it.' })],
    }),
    McpModule.forRoot({
      id: 'public',
      path: '/open',
      allowUnauthenticated: true,
      allowedHosts: ['api.example.com'],
      tools: [WhoController],
    }),
    McpModule.forRoot({ id: 'off', enabled: false }),
  ],
});

describe.each(adapters)('on $name', (adapter) => {
  let app: INestApplication;
  const clients: { close(): Promise<void> }[] = [];
  beforeAll(async () => void (app = await (await createApp(metadata(), adapter)).init()));
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

  describe.each(eras)('in the %s era', (era) => {
    function connect(options: McpTestClientOptions = {}) {
      const headers = { Authorization: 'good' };
      const client = createMcpTestClient(app, { era, headers, ...options });
      clients.push(client);
      return client;
    }

    it('reaches tools, resources and prompts as the caller that its headers name', async () => {
      const client = connect();
      expect((await client.sdk()).getProtocolEra()).toBe(era);
      expect((await client.listTools()).map(({ name }) => name)).toEqual(['greet', 'wait', 'who']);
      expect(resultOf(await client.callTool('who'))).toEqual({
        host: 'localhost',
        token: 'good',
        ip: '127.0.0.1',
      });
      expect((await client.readResource('app://motd')).contents).toMatchObject([{ text: 'Hello' }]);
      expect((await client.getPrompt('plan')).messages).toMatchObject([
        { content: { text: 'Plan it.' } },
      ]);
    });

    it('is refused by the real authorizer', async () => {
      await expect(connect({ headers: {} }).listTools()).rejects.toMatchObject({ httpStatus: 401 });
    });

    it('picks a server, and has a Host that it allows unless given another', async () => {
      const result = await connect({ server: 'public' }).callTool('who');
      expect(resultOf(result).host).toBe('api.example.com');
      const other = connect({ server: 'public', headers: { host: 'other.example.com' } });
      await expect(other.listTools()).rejects.toMatchObject({ httpStatus: 403 });
    });

    it('answers a question, and cannot be asked without `answer`', async () => {
      const client = connect({
        answer: ({ message }) => ({ action: 'accept', content: { name: `${message} Ann` } }),
      });
      expect(resultOf(await client.callTool('greet'))).toEqual({ name: 'Who? Ann' });
      expect(errorOf(await connect().callTool('greet')).message).toContain('cannot ask');
    });

    it('gets progress while a call runs, and cancels the handler', async () => {
      const aborted = new Promise<void>((resolve) => (onHandlerAborted = resolve));
      const controller = new AbortController();
      const onProgress = ({ progress }: any) => controller.abort(new Error(`At ${progress}`));
      const call = connect().callTool('wait', {}, { signal: controller.signal, onProgress });
      await expect(call).rejects.toThrow('At 1');
      await aborted;
    });

    if (era !== 'legacy') return;
    it('holds a stream open for notices', async () => {
      const sdk = await connect().sdk();
      const notice = new Promise((resolve) =>
        sdk.setNotificationHandler('notifications/tools/list_changed', resolve as any),
      );
      // The client opens its stream in the background.
      const timer = setInterval(() => app.get(McpRegistry).notifyToolsChanged(), 20).unref();
      await expect(notice).resolves.toMatchObject({ method: 'notifications/tools/list_changed' });
      clearInterval(timer);
    });
  });
});

it('names the fix for an app or an option that it cannot use', async () => {
  const app = await createApp(metadata(), express);
  expect(() => createMcpTestClient(app)).toThrow('after app.init()');
  await app.init();
  expect(() => createMcpTestClient(app, { server: 'nope' })).toThrow(
    // Nest 10 makes modules in another order.
    nestMajor === 10 ? '"public", "off", "default"' : '"default", "public"',
  );
  expect(() => createMcpTestClient(app, { server: 'off' })).toThrow('not enabled');
  expect(() => createMcpTestClient(app, { header: {} } as any)).toThrow(
    '`header` is not an option',
  );
  expect(() => createMcpTestClient(app.getHttpServer())).toThrow('createNestApplication()');
  const plain = await createApp({}, express);
  expect(() => createMcpTestClient(plain)).toThrow('does not import McpModule');
});
