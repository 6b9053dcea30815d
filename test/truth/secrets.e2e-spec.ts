import {
  BadGatewayException,
  Controller,
  Get,
  HttpException,
  Injectable,
  Module,
  Param,
  Post,
  Res,
  UseGuards,
} from '@nestjs/common';
import fc from 'fast-check';
import { McpResource, McpTool, defineTool } from 'nestjs-mcp-controllers';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import { z } from 'zod';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { connectWithTasks } from '../tasks/support.js';

let answer: any;
const output = z.object({ apiKey: z.uuid(), note: z.string(), name: z.string() });

@Controller()
class SettingsController {
  @Get('settings')
  @McpTool({ name: 'read' })
  @McpResource({ name: 'settings', uri: 'app://settings' })
  read() {
    return answer;
  }

  @Post('later') @McpTool({ name: 'later', task: true }) later() {
    return answer;
  }

  @Get('fail') @McpTool({ name: 'fail' }) fail() {
    throw new BadGatewayException({ message: 'Upstream failed', upstream: answer });
  }

  @Get('own') @McpTool({ name: 'own' }) own(@Res() response: any) {
    response.status(400).send(answer);
  }

  @Get('key') @McpTool({ name: 'key', reveal: ['apiKey'], hide: ['owner.email'] }) key() {
    return answer;
  }

  @Get('typed') @McpTool({ name: 'typed', output, hide: ['note'] }) typed() {
    return answer;
  }
}

describe('secrets', () => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let client: any;
  const run = (name: string, args = {}) => client.callTool({ name, arguments: args });
  beforeAll(async () => {
    const tools = [defineTool({ name: 'standalone', execute: () => answer })];
    const mcp = { tools, resultBudget: 1000, hide: ['internalNote'] };
    server = await startApp({ controllers: [SettingsController], mcp });
    client = await server.connect();
    await client.listTools();
  });

  it('are redacted with a notice, and one warning for the tool', async () => {
    answer = {
      s3: { secretAccessKey: 'x' },
      users: [{ salt: 'a1b2c3d4' }],
      all: [{ key: 'sys_api_token', value: 'y' }],
    };
    const [result] = [await run('read'), await run('read')];
    expect(resultOf(result)).toEqual({
      s3: { secretAccessKey: '[REDACTED]' },
      users: [{ salt: '[REDACTED]' }],
      all: [{ key: 'sys_api_token', value: '[REDACTED]' }],
    });
    expect(result.structuredContent.notice).toContain('"secretAccessKey", "salt", "value"');
    expect(server.logs.warn.filter((line) => line.includes('secrets'))).toHaveLength(1);
    await checkHttpParity(server.app, [{ tool: 'read', request: { url: '/settings' } }]);
  });

  it('leave alone what only looks like one', async () => {
    answer = {
      nextPageToken: 'CAoQAA9x8y7z',
      tokenCount: '1234567a',
      sessionId: 'a1b2c3d4e5',
      hasPassword: true,
      token: 'ETH',
      secretary: 'Ann',
      passwordChangedAt: '2026-01-01T00:00:00Z',
      authorization: 'pending',
      accessKeyId: 'AKIA12345678',
      password: '',
    };
    expect((await run('read')).structuredContent).toEqual({ result: answer });
  });

  it('follow `reveal` and `hide`, of which a standalone tool gets only `hide`', async () => {
    answer = {
      apiKey: 'k',
      password: 'p',
      internalNote: 'n',
      owner: { email: 'a' },
      team: { email: 'b' },
    };
    const result = await run('key');
    expect(resultOf(result)).toEqual({
      apiKey: 'k',
      password: '[REDACTED]',
      owner: {},
      team: { email: 'b' },
    });
    expect(result.structuredContent.notice).toContain('do not send it back as a whole record');
    expect(resultOf(await run('standalone'))).toEqual({ ...answer, internalNote: undefined });
    await checkHttpParity(server.app, [{ tool: 'key', request: { url: '/key' } }]);
  });

  it('still fit the output schema, which the client checks', async () => {
    answer = { apiKey: '123e4567-e89b-42d3-a456-426614174000', note: 'n', name: 'Ada' };
    expect(resultOf(await run('typed'))).toEqual({ apiKey: '[REDACTED]', name: 'Ada' });
  });

  it.each([
    'GET https://maps.example/geo?q=Oslo&api_key=s3cr3tvalue failed',
    'Sent {"client_id":"a","client_secret":"s3cr3tvalue"}',
    'No connection to postgres://app:s3cr3tvalue@db/main today',
    'Refused: Bearer s3cr3tvalue',
  ])('are redacted in the error %s', async (text) => {
    answer = text;
    expect(errorOf(await run('fail')).details.upstream).toBe(
      text.replace('s3cr3tvalue', '[REDACTED]'),
    );
  });

  it('appear in no result, notice, error, task or selection', async () => {
    const tasks = await connectWithTasks(server.url);
    const key = fc.constantFrom(
      'smtpPassword',
      'API_KEY_2',
      'client-secret',
      'token',
      'refreshToken',
      'internalNote',
    );
    const place = fc.constantFrom<(key: string, secret: string) => unknown>(
      (name, secret) => ({ [name]: secret }),
      (name, secret) => ({ data: { rows: Array(60).fill({ id: 1, [name]: secret }), total: 99 } }),
      (name, secret) => ({ data: { [name]: [secret] } }),
      (name, secret) => ({
        data: { config: JSON.stringify({ [name.replace('internalNote', 'secret')]: secret }) },
      }),
      (name, secret) => [{ name: name.replace('internalNote', 'secret'), value: secret }],
    );
    await fc.assert(
      fc.asyncProperty(
        key,
        place,
        fc.stringMatching(/^Zq[a-z]{4}7\w{8}$/),
        async (name, wrap, secret) => {
          answer = wrap(name, secret);
          const selections = [
            { find: secret.slice(0, 6) },
            { at: 'data' },
            { at: `data.${name}.x` },
            { fields: ['*.x'] },
          ];
          const seen = await Promise.all([
            ...['read', 'fail', 'own'].map((tool) => run(tool)),
            ...selections.map((one) => run('call_read_tool', { name: 'read', ...one })),
            client.readResource({ uri: 'app://settings' }),
            tasks.start('later').then(tasks.ended),
          ]);
          expect(JSON.stringify(seen)).not.toContain(secret);
        },
      ),
      { seed: 23, numRuns: 40 },
    );
  });
});

describe.each(adapters)('the names of guarded resources, on $name', (adapter) => {
  const requestOf = (context: any) => context.switchToHttp().getRequest();
  const owner = {
    canActivate: (context: any) =>
      requestOf(context).params.id.startsWith(requestOf(context).headers['x-user']),
  };
  const staff = {
    runs: 0,
    canActivate: (context: any) => (staff.runs++, requestOf(context).headers['x-user'] === 'ada'),
  };
  const IDS = ['ada-1', 'max-1', 'ada-2'];
  const about = (name: string) => ({
    name,
    uriTemplate: `${name}://{id}`,
    list: () => IDS.map((id) => ({ uri: `${name}://${id}`, name: id })),
    complete: { id: IDS },
  });
  let reads = 0;

  @Controller()
  class NotesController {
    @Get('notes/:id') @UseGuards(owner) @McpResource(about('notes')) note(
      @Param('id') _id: string,
    ) {
      reads++;
    }

    @UseGuards(staff) @McpResource(about('files')) file() {
      reads++;
    }
  }

  it('are shown only to callers whom the guard admits', async () => {
    const server = await startApp({ adapter, controllers: [NotesController] });
    const [ada, max] = await Promise.all(
      ['ada', 'max'].map((user) => server.connect({ headers: { 'x-user': user } })),
    );
    const uris = async (client: any) =>
      (await client.listResources()).resources.map(({ uri }: any) => uri);
    expect(await uris(max)).toEqual(['notes://max-1']);
    expect(await uris(ada)).toEqual([
      ...IDS.map((id) => `files://${id}`),
      'notes://ada-1',
      'notes://ada-2',
    ]);
    // A guard that does not look at the item runs once for a list.
    expect(staff.runs).toBe(2);

    const complete = async (uri: string) =>
      (
        await max.complete({
          ref: { type: 'ref/resource', uri },
          argument: { name: 'id', value: '' },
        })
      ).completion.values;
    expect([await complete('notes://{id}'), await complete('files://{id}')]).toEqual([
      ['max-1'],
      [],
    ]);
    expect([reads, server.logs.error]).toEqual([0, []]);
  });

  it('can be subscribed to only by callers whom the guard admits', async () => {
    const mcp = { sessions: true };
    const server = await startApp({ adapter, controllers: [NotesController], mcp });
    const headers = { 'x-user': 'max' };
    const refused = ['notes://ada-1', 'files://max-1', 'unknown://1'];

    const { honoredFilter } = await (
      await server.connect({ headers })
    ).listen({
      resourceSubscriptions: ['notes://max-1', ...refused],
    });
    expect(honoredFilter).toEqual({ resourceSubscriptions: ['notes://max-1'] });

    const legacy = await server.connect({ headers, era: 'legacy' });
    await legacy.subscribeResource({ uri: 'notes://max-1' });
    const errors = new Set<string>();
    for (const uri of refused) {
      const { code, message, data } = await legacy
        .subscribeResource({ uri })
        .catch((error) => error);
      errors.add(JSON.stringify([code, message, data]).replaceAll(uri, ''));
    }
    expect([...errors]).toEqual([expect.stringContaining('not found')]);
    expect([reads, server.logs.error]).toEqual([0, []]);
  });

  it("are each checked by the route's middleware, also when it admits the first", async () => {
    @Controller()
    class DraftsController {
      @Get('drafts/:id') @McpResource(about('drafts')) draft(@Param('id') _id: string) {}
    }
    const checkOwner = (request: any, response: any, next: any) =>
      request.originalUrl.includes(request.headers['x-user'])
        ? next()
        : response.writeHead(403).end();
    @Module({ controllers: [DraftsController] })
    class AppModule {
      configure(consumer: any) {
        consumer.apply(checkOwner).forRoutes(DraftsController);
      }
    }
    const server = await startApp({ adapter, imports: [AppModule] });
    const ada = await server.connect({ headers: { 'x-user': 'ada' } });
    const { resources } = await ada.listResources();
    expect(resources.map(({ name }) => name)).toEqual(['ada-1', 'ada-2']);
  });

  it('give an error while the guard cannot decide, also if a filter answers with 200', async () => {
    const throttled = {
      canActivate() {
        throw new HttpException('Slow down', 429);
      },
    };
    @Controller()
    class BusyController {
      @UseGuards(throttled) @McpResource(about('busy')) busy() {}
    }
    const filter = {
      catch(_error: unknown, host: any) {
        const response = host.switchToHttp().getResponse();
        (response.raw ?? response).writeHead(200).end('{"message":"Slow down"}');
      },
    };
    const setup = (app: any) => app.useGlobalFilters(filter);
    const client = await (
      await startApp({ adapter, controllers: [BusyController], setup })
    ).connect();
    await expect(client.listResources()).rejects.toThrow();
    await expect(client.listen({ resourceSubscriptions: ['busy://1'] })).rejects.toThrow(
      'could not be checked',
    );
  });
});

describe.each(adapters)(
  'a tool on a provider, in an app that is open to all, on $name',
  (adapter) => {
    it.each([
      ['to a controller', SettingsController, 1],
      ['to the whole app', '*', 0],
    ])('with middleware bound %s', async (_, routes, warnings) => {
      @Injectable()
      class Reports {
        @McpTool() total() {}
      }
      @Module({ controllers: [SettingsController], providers: [Reports] })
      class AppModule {
        configure(consumer: any) {
          consumer.apply((_request: any, _response: any, next: any) => next()).forRoutes(routes);
        }
      }
      const { logs } = await startApp({ adapter, imports: [AppModule] });
      expect(
        logs.warn.filter((line) => /Reports\.total.*no guard covers it/.test(line)),
      ).toHaveLength(warnings);
    });
  },
);
