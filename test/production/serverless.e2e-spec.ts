import { configure } from '@codegenie/serverless-express';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Body, Controller, Get, Ip, Module, Post, UseGuards, ValidationPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IsString } from 'class-validator';
import { McpCtx, McpModule, McpTool, type McpContext } from 'nestjs-mcp-controllers';
import serverless from 'serverless-http';
import { adapters, express } from '../support/adapters.js';
import { eras, errorOf, resultOf } from '../support/app.js';
import { call } from '../support/raw.js';
import { bearer, message, WELL_KNOWN } from './support.js';

const HOST = 'api.example.com';

class NoteDto {
  @IsString() text: string;
}

@Controller('notes')
class NotesController {
  @Post()
  @McpTool({ name: 'create' })
  create(@Body() { text }: NoteDto, @Ip() ip: string) {
    return { text, ip };
  }
  @Get('guarded')
  @UseGuards({ canActivate: () => false })
  @McpTool({ name: 'guarded' })
  guarded() {}
  @McpTool({ name: 'export', confirm: true })
  async export(@McpCtx() context: McpContext) {
    await context.progress(1, 2);
    return 'exported';
  }
}

@Module({
  imports: [
    McpModule.forRoot({
      authorizer: {
        authorize: ({ request }) =>
          request.headers.authorization === 'Bearer ada' && { subject: 'ada' },
      },
      oauth: { authorizationServers: ['https://login.example.com'] },
    }),
  ],
  controllers: [NotesController],
})
class AppModule {}

const sourceIp = '192.0.2.7';
const gateways = {
  'HTTP API': (method, path, headers, body) => ({
    version: '2.0',
    rawPath: path,
    rawQueryString: '',
    headers,
    requestContext: { stage: '$default', http: { method, path, sourceIp } },
    body: body && Buffer.from(body).toString('base64'),
    isBase64Encoded: true,
  }),
  'REST API': (httpMethod, path, headers, body) => ({
    httpMethod,
    path,
    multiValueHeaders: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name, [value]]),
    ),
    requestContext: { stage: 'prod', identity: { sourceIp } },
    body,
    isBase64Encoded: false,
  }),
};

it.each(Object.entries(gateways))(
  "shows a route's guard the claims of an %s under serverless-http",
  async (_, eventOf) => {
    const canActivate = (context) => {
      const { requestContext, apiGateway } = context.switchToHttp().getRequest();
      return [requestContext, apiGateway?.event.requestContext].every(
        (one) => one?.authorizer.claims.role === 'admin',
      );
    };
    @Controller('books')
    class BooksController {
      @Get() @UseGuards({ canActivate }) @McpTool({ name: 'books' }) list() {
        return [1];
      }
    }
    @Module({
      imports: [McpModule.forRoot({ allowUnauthenticated: true })],
      controllers: [BooksController],
    })
    class BooksModule {}
    const app = await (
      await NestFactory.create(BooksModule, express.create(), { logger: false })
    ).init();
    const handler = serverless(app.getHttpAdapter().getInstance());
    const callAs = async (role: string) => {
      const accept = 'application/json, text/event-stream';
      const headers = { accept, host: HOST, 'content-type': 'application/json' };
      const event = { headers, ...eventOf('POST', '/mcp', headers, JSON.stringify(call('books'))) };
      Object.assign(event.requestContext, { authorizer: { claims: { role } } });
      return JSON.parse(((await handler(event, {})) as any).body).result;
    };
    const [admin, guest] = await Promise.all(['admin', 'guest'].map(callAs));
    await app.close();
    expect([resultOf(admin), errorOf(guest).status]).toEqual([[1], 403]);
  },
);

describe.each(adapters)('a Lambda function on $name', (adapter) => {
  let app, handler;
  beforeAll(async () => {
    app = await NestFactory.create(AppModule, adapter.create(), {
      logger: false,
      abortOnError: false,
    });
    await app.useGlobalPipes(new ValidationPipe()).init();
    const instance = app.getHttpAdapter().getInstance();
    if (adapter.name === 'fastify') await instance.ready();
    const listener = (request, response) => app.getHttpServer().emit('request', request, response);
    handler = configure({ app: adapter.name === 'express' ? instance : listener });
  });
  afterAll(() => app.close());

  describe.each(Object.entries(gateways))('behind an %s', (_, eventOf) => {
    /** `fetch`, as one Lambda invocation. */
    const invoke = async (
      url: string | URL,
      { method = 'GET', headers, body }: RequestInit = {},
    ) => {
      const sent = { ...Object.fromEntries(new Headers(headers)), host: HOST };
      const answer = await handler(eventOf(method, new URL(url).pathname, sent, body), {});
      return new Response(answer.body || null, {
        status: answer.statusCode,
        headers: answer.headers ?? answer.multiValueHeaders,
      });
    };
    const url = `https://${HOST}/mcp`;
    const connect = async (era) => {
      const client = new Client(
        { name: 'test', version: '1.0.0' },
        {
          capabilities: { elicitation: {} },
          ...(era === 'modern' && { versionNegotiation: { mode: 'auto' } }),
        },
      );
      const options = { fetch: invoke, requestInit: { headers: bearer('ada') } };
      await client.connect(new StreamableHTTPClientTransport(new URL(url), options));
      return client;
    };

    it.each(eras)('serves a %s client without listening', async (era) => {
      const client = await connect(era);
      const run = (name, args = {}) => client.callTool({ name, arguments: args });
      expect((await client.listTools()).tools).toHaveLength(3);
      expect(resultOf(await run('create', { text: 'grüß 👋' }))).toEqual({
        text: 'grüß 👋',
        ip: sourceIp,
      });
      expect(errorOf(await run('create')).status).toBe(400);
      expect(errorOf(await run('guarded')).status).toBe(403);
      expect(app.getHttpServer().listening).toBe(false);
      await client.close();
    });

    it('asks for approval, and sends progress along with the answer', async () => {
      const client = await connect('modern');
      const onprogress = jest.fn();
      client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
      expect(resultOf(await client.callTool({ name: 'export' }, { onprogress }))).toBe('exported');
      expect(onprogress).toHaveBeenCalledWith(expect.objectContaining({ progress: 1, total: 2 }));
      await client.close();
    });

    it('challenges, and serves OAuth metadata', async () => {
      const metadata = `https://${HOST}${WELL_KNOWN}/mcp`;
      const refusal = await invoke(url, {
        method: 'POST',
        body: JSON.stringify(message('tools/list')),
      });
      expect(refusal.status).toBe(401);
      expect(refusal.headers.get('www-authenticate')).toBe(
        `Bearer resource_metadata="${metadata}"`,
      );
      const response = await invoke(metadata);
      expect(response.headers.get('content-type')).toBe('application/json');
      expect(await response.json()).toMatchObject({ resource: url });
    });
  });
});
