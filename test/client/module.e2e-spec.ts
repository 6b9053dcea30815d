import {
  Controller,
  Get,
  Inject,
  Injectable,
  Module,
  Scope,
  type ModuleMetadata,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import {
  getMcpClientToken,
  InjectMcpClient,
  McpClientModule,
  McpClients,
  type McpClient,
} from 'nestjs-mcp-controllers/client';
import { adapters } from '../support/adapters.js';
import {
  afterTest,
  failureOf,
  isRunning,
  logger,
  logs,
  scriptedServer,
  textOf,
  unrulyServer,
  until,
} from './support.js';

function rootOf(metadata: ModuleMetadata) {
  @Module(metadata)
  class AppModule {}
  return AppModule;
}

async function boot(metadata: ModuleMetadata) {
  const app = await NestFactory.createApplicationContext(rootOf(metadata), {
    logger,
    abortOnError: false,
  });
  afterTest(() => app.close());
  return app;
}

const bootWith = async (servers: any, providers: any[] = []) =>
  boot({ imports: [McpClientModule.forRoot({ servers })], providers });
// Nest 10 warns whenever hashing a module takes 10 ms, as any may on a busy machine.
const warnings = () =>
  logs.filter((line) => line.startsWith('warn') && !/ms to serialize/.test(line));
const missing = { command: 'no-such-command-anywhere' };

describe('injection', () => {
  it('gives a class in any module its clients, with forRootAsync', async () => {
    @Injectable()
    class Search {
      @InjectMcpClient('b') readonly property!: McpClient;
      constructor(@InjectMcpClient('a') readonly parameter: McpClient) {}
    }
    const { url } = await scriptedServer();
    const app = await boot({
      imports: [
        rootOf({ providers: [Search] }),
        McpClientModule.forRootAsync({
          names: ['a', 'b'],
          imports: [rootOf({ providers: [{ provide: 'URL', useValue: url }], exports: ['URL'] })],
          inject: ['URL'],
          useFactory: async (url: string) => ({ servers: { a: { url }, b: { url }, c: { url } } }),
        }),
      ],
    });

    const clients = app.get(McpClients);
    expect(clients.names).toEqual(['a', 'b', 'c']);
    expect(app.get(Search).parameter).toBe(clients.get('a'));
    expect(app.get(Search).property).toBe(clients.get('b'));
    await clients.get('c').ping();
  });

  it.each(adapters)('serves a request-scoped controller on $name', async (adapter) => {
    @Controller({ scope: Scope.REQUEST })
    class PidController {
      constructor(@InjectMcpClient('local') private readonly local: McpClient) {}
      @Get()
      async pid() {
        return textOf(await this.local.callTool('pid'));
      }
    }
    const server = unrulyServer();
    const imports = [McpClientModule.forRoot({ servers: { local: server.options } })];
    const app = await NestFactory.create(
      rootOf({ imports, controllers: [PidController] }),
      adapter.create(),
      {
        logger,
        forceCloseConnections: true,
      },
    );
    afterTest(() => app.close());
    await app.listen(0, '127.0.0.1');

    const get = async () => Number(await (await fetch(await app.getUrl())).text());
    expect([await get(), await get()]).toEqual([...server.pids('start'), ...server.pids('start')]);
  });

  it('follows an override of the token in a test', async () => {
    @Injectable()
    class Search {
      constructor(@InjectMcpClient('search') readonly client: McpClient) {}
    }
    const module = await Test.createTestingModule({
      imports: [McpClientModule.forRoot({ servers: { search: missing } })],
      providers: [Search],
    })
      .overrideProvider(getMcpClientToken('search'))
      .useValue('fake search')
      .compile();
    expect(module.get(Search).client).toBe('fake search');
  });

  it('fails the boot on an unknown name, and names the class', async () => {
    @Injectable()
    class Search {
      constructor(@InjectMcpClient('serch') readonly client: McpClient) {}
    }
    await expect(bootWith({ search: missing }, [Search])).rejects.toThrow(
      /of the Search[^]*"serch" \(needs that name in McpClientModule's "servers"/,
    );
  });

  it.each([
    [{ servers: { search: missing } }, /no server named "files".*\["search"\]/],
    [{ servers: { files: { ...missing, arg: [] } } }, /`arg` is not an option/],
  ])('fails the boot when the factory gives %j', async (options, message) => {
    const module = McpClientModule.forRootAsync({ names: ['files'], useFactory: () => options });
    await expect(boot({ imports: [module] })).rejects.toThrow(message);
  });

  it('fails the boot when the module is configured twice', async () => {
    const imports = ['a', 'b'].map((name) =>
      McpClientModule.forRoot({ servers: { [name]: missing } }),
    );
    await expect(boot({ imports })).rejects.toThrow('Cannot configure McpClientModule twice');
  });
});

describe('the boot', () => {
  it('connects to all servers side by side', async () => {
    // Neither server answers until both have been asked.
    const waitForBoth = (): Promise<void> => until(() => a.seen.length && b.seen.length);
    const [a, b]: any[] = [await scriptedServer(waitForBoth), await scriptedServer(waitForBoth)];
    await bootWith({ a: { url: a.url, required: true }, b: { url: b.url, required: true } });
    expect([a.sessions.size, b.sessions.size]).toEqual([1, 1]);
  });

  it('warns about a server that is down, which a later call reaches', async () => {
    const server = await scriptedServer();
    await server.stop();
    const app = await bootWith({ search: { url: server.url } });
    expect(warnings()).toEqual([expect.stringMatching(/"search" is unavailable.*ECONNREFUSED/)]);

    await server.restart();
    await app.get(McpClients).get('search').ping();
  });

  it('goes on without a server that hangs', async () => {
    const app = await bootWith({ slow: unrulyServer('mute').options });
    await app.close();
    expect(warnings()).toEqual([expect.stringContaining('"slow" is still connecting')]);
  });

  it('fails on a required server that is down, and leaves no child behind', async () => {
    const other = unrulyServer();
    const { url } = await scriptedServer(async ({ response }) => {
      await until(() => other.pids('start').length);
      response.writeHead(503).end();
    });
    const error = await failureOf(
      bootWith({ other: other.options, vital: { url, required: true } }),
    );

    expect(error.message).toMatch(/"vital" is unavailable.*503/);
    expect(other.pids('start').map(isRunning)).toEqual([false]);
  });
});

describe('app.close()', () => {
  it('leaves no process, also one behind a wrapper that ignores SIGTERM', async () => {
    const server = unrulyServer('wrapper', 'stubborn');
    const app = await bootWith({ stubborn: { ...server.options, required: true } });
    expect(server.pids('start').map(isRunning)).toEqual([true, true]);
    await app.close();

    expect(server.pids('SIGTERM')).toHaveLength(2);
    expect(server.pids('start').map(isRunning)).toEqual([false, false]);
  });

  it("keeps the clients open for the app's own hooks", async () => {
    @Injectable()
    class Flusher {
      constructor(@Inject(McpClients) private readonly clients: McpClients) {}
      async onApplicationShutdown() {
        await this.clients.get('store').callTool('flush');
      }
    }
    const server = await scriptedServer();
    const imports = [
      rootOf({ providers: [Flusher] }),
      McpClientModule.forRoot({ servers: { store: { url: server.url } } }),
    ];
    await (await NestFactory.createApplicationContext(rootOf({ imports }), { logger })).close();

    expect(server.seen.slice(-2).map(({ method }) => method)).toEqual(['tools/call', 'DELETE']);
  });
});
