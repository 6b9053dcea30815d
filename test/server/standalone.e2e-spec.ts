import {
  Body,
  Catch,
  ClassSerializerInterceptor,
  Controller,
  ForbiddenException,
  Get,
  Inject,
  Injectable,
  Module,
  Scope,
  SetMetadata,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
  ValidationPipe,
  type MiddlewareConsumer,
} from '@nestjs/common';
import { PATH_METADATA } from '@nestjs/common/constants.js';
import { APP_GUARD, APP_INTERCEPTOR, APP_PIPE, REQUEST } from '@nestjs/core';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { Exclude } from 'class-transformer';
import { IsInt, IsOptional, Min, ValidateBy } from 'class-validator';
import {
  defineTool,
  getMcpCall,
  McpCtx,
  McpResult,
  McpTool,
  type McpContext,
} from 'nestjs-mcp-controllers';
import { map } from 'rxjs';
import { z } from 'zod';
import { adapters, isExpress4 } from '../support/adapters.js';
import { errorOf, resultOf, startApp, textOf } from '../support/app.js';
import { send } from '../support/raw.js';

const trace: string[] = [];
beforeEach(() => void trace.splice(0));
const Counted = () =>
  ValidateBy({ name: 'counted', validator: { validate: () => trace.push('validated') > 0 } });

class SumDto {
  @IsInt() @Min(1) @Counted() a!: number;
  @IsOptional() @IsInt() b?: number = 10;
}

it('the boot fails rather than skip the guard of a custom provider', async () => {
  class DenyGuard {
    canActivate = () => false;
  }
  @UseGuards(DenyGuard)
  class Secrets {
    @McpTool() read() {}
  }
  await expect(
    startApp({ providers: [{ provide: 'secrets', useFactory: () => new Secrets() }] }),
  ).rejects.toThrow(/Secrets\.read.*DenyGuard.*`useExisting`/);
});

describe.each(adapters)('standalone tools on $name', (adapter) => {
  const clientOf = async (spec, options?) =>
    (await startApp({ adapter, ...spec })).connect(options);

  describe('the layers', () => {
    const guard = (name: string) => ({
      canActivate(context) {
        const { headers, body } = context.switchToHttp().getRequest();
        trace.push(
          `${name} guard ${context.getType()} ${context.getClass().name} ${Reflect.getMetadata('role', context.getHandler())} ${body?.a}`,
        );
        return headers['x-deny'] !== name;
      },
    });
    const pipe = { transform: (value, { type }) => (type === 'body' && trace.push('pipe'), value) };
    const interceptor = { intercept: (_, next) => (trace.push('interceptor'), next.handle()) };
    @Catch(RangeError)
    class Filter {
      catch(_, host) {
        host.switchToHttp().getResponse().status(409).send({ message: 'filtered' });
      }
    }
    const sum = ({ a, b }: SumDto) => {
      if (a === 13) throw new RangeError();
      return a + b!;
    };

    @Controller('math')
    @UseGuards(guard('own'))
    @UsePipes(pipe)
    @UseInterceptors(interceptor)
    @UseFilters(Filter)
    class MathController {
      @Get() route() {}
      @McpTool()
      @SetMetadata('role', 'admin')
      addInController(@Body() dto: SumDto) {
        return sum(dto);
      }
    }
    @Injectable()
    @UseGuards(guard('own'))
    @UsePipes(pipe)
    @UseInterceptors(interceptor)
    @UseFilters(Filter)
    class MathService {
      @McpTool()
      @SetMetadata('role', 'admin')
      addInProvider(@Body() dto: SumDto) {
        return sum(dto);
      }
    }
    const paths: string[] = [];
    const middleware = (name: string) => (request, _, next) => {
      if (getMcpCall(request)) {
        trace.push(name);
        paths.push(request.originalUrl);
      }
      next();
    };
    @Module({
      controllers: [MathController],
      providers: [MathService, { provide: APP_GUARD, useValue: guard('global') }],
    })
    class MathModule {
      configure(consumer: MiddlewareConsumer) {
        consumer.apply(middleware('app-wide middleware')).forRoutes('*');
        consumer.apply(middleware('controller middleware')).forRoutes(MathController);
      }
    }

    let server: Awaited<ReturnType<typeof startApp>>;
    beforeAll(async () => {
      const tools = [defineTool({ name: 'add_defined', input: SumDto, execute: sum })];
      server = await startApp({
        adapter,
        imports: [MathModule],
        mcp: { tools },
        setup: (app) => app.setGlobalPrefix('api'),
      });
    });
    const add = async (name: string, args: any, headers = {}) =>
      (await server.connect({ headers })).callTool({ name, arguments: args });
    const own = (owner: string) => [
      `global guard http ${owner} admin 1`,
      `own guard http ${owner} admin 1`,
      'interceptor',
      'validated',
      'pipe',
    ];

    it.each([
      [
        'add_in_controller',
        ['app-wide middleware', 'controller middleware', ...own('MathController')],
      ],
      ['add_in_provider', ['app-wide middleware', ...own('MathService')]],
      [
        'add_defined',
        ['app-wide middleware', 'global guard http add_defined undefined 1', 'validated'],
      ],
    ])('%s passes each once', async (name, layers) => {
      expect(resultOf(await add(name, { a: 1 }))).toBe(11);
      expect(trace).toEqual(layers);
    });

    it.each(['add_in_controller', 'add_in_provider'])(
      '%s is refused by its guard before validation, and has its filter',
      async (name) => {
        expect(errorOf(await add(name, { a: 0 }, { 'x-deny': 'own' })).status).toBe(403);
        expect(trace).not.toContain('validated');
        expect(errorOf(await add(name, { a: 13 }))).toMatchObject({
          status: 409,
          message: 'filtered',
        });
        expect(errorOf(await add(name, { a: 0 }))).toMatchObject({
          status: 400,
          message: expect.stringContaining('a must not be less than 1'),
        });
      },
    );

    it('are no HTTP routes, and not in Swagger', async () => {
      paths.length = 0;
      for (const name of ['add_in_controller', 'add_in_provider', 'add_defined'])
        await add(name, { a: 1 });
      expect(new Set(paths).size).toBe(3);
      trace.length = 0;
      for (const path of new Set(paths))
        expect((await send(server.origin + path, { body: { a: 1 } })).status).toBe(404);
      expect(trace).toEqual([]);
      expect(
        Object.keys(SwaggerModule.createDocument(server.app, new DocumentBuilder().build()).paths),
      ).toEqual(['/api/math']);
    });

    it('are no HTTP routes in a second app without the module', async () => {
      const { origin } = await startApp({ adapter, controllers: [MathController], mcp: false });
      const path = Reflect.getMetadata(
        PATH_METADATA,
        Reflect.get(MathController.prototype, 'addInController'),
      );
      expect((await send(`${origin}/math${path}`, { body: { a: 1 } })).status).toBe(404);
      expect(trace).not.toContain('pipe');
    });
  });

  it('supports request scope, in providers, definitions and global guards', async () => {
    @Injectable({ scope: Scope.REQUEST })
    class Session {
      user: string;
      constructor(@Inject(REQUEST) request) {
        trace.push('session');
        this.user = request.headers['x-user'];
      }
    }
    @Injectable({ scope: Scope.REQUEST })
    class SessionGuard {
      constructor(private readonly session: Session) {}
      canActivate() {
        return this.session.user !== 'mallory';
      }
    }
    @Injectable()
    class Scoped {
      constructor(private readonly session: Session) {}
      @McpTool() scoped() {
        return this.session.user;
      }
    }
    @Injectable()
    class Singleton {
      calls = 0;
      @McpTool() singleton() {
        return ++this.calls;
      }
    }
    const defined = defineTool({
      name: 'defined',
      inject: [Session, Singleton],
      execute: (_, __, session, singleton) => [session.user, singleton.calls],
    });
    const server = await startApp({
      adapter,
      providers: [Session, Scoped, Singleton, { provide: APP_GUARD, useClass: SessionGuard }],
      mcp: { tools: [defined] },
    });
    const as = async (user: string, name: string) =>
      (await server.connect({ headers: { 'x-user': user } })).callTool({ name });

    expect(resultOf(await as('ada', 'scoped'))).toBe('ada');
    expect(resultOf(await as('bob', 'scoped'))).toBe('bob');
    expect(resultOf(await as('ada', 'singleton'))).toBe(1);
    expect(resultOf(await as('bob', 'defined'))).toEqual(['bob', 1]);
    expect(trace).toEqual(['session', 'session', 'session', 'session']);
    for (const name of ['scoped', 'singleton', 'defined'])
      expect(errorOf(await as('mallory', name)).status).toBe(403);
    expect(server.app.get(Singleton).calls).toBe(1);
  });

  describe('input', () => {
    @Injectable()
    class Tools {
      @McpTool() byType(@Body() dto: SumDto) {
        return dto;
      }
      @McpTool({ input: SumDto }) byOption(@Body() dto: unknown) {
        return dto;
      }
      @McpTool() byKey(@Body('count') count: number) {
        return count;
      }
      @McpTool() none(@McpCtx() { request }: McpContext<any>) {
        return isExpress4(adapter)
          ? JSON.stringify(request.body) === '{}'
          : request.body === undefined;
      }
    }

    it.each([
      ['no pipe', []],
      ['a global pipe', [{ provide: APP_PIPE, useValue: new ValidationPipe({ transform: true }) }]],
      [
        'a request-scoped pipe',
        [
          {
            provide: APP_PIPE,
            useClass: class extends ValidationPipe {
              constructor() {
                super({ transform: true });
              }
            },
            scope: Scope.REQUEST,
          },
        ],
      ],
    ])('is validated once with %s', async (_, providers) => {
      const client = await clientOf({ providers: [Tools, ...providers] });
      for (const name of ['by_type', 'by_option']) {
        expect(resultOf(await client.callTool({ name, arguments: { a: 1 } }))).toEqual({
          a: 1,
          b: 10,
        });
        expect(trace.splice(0)).toEqual(['validated']);
        expect(errorOf(await client.callTool({ name, arguments: { a: 0 } })).status).toBe(400);
        trace.length = 0;
      }
      expect(
        errorOf(await client.callTool({ name: 'by_key', arguments: { count: 'many' } })).message,
      ).toContain('count');
      expect(resultOf(await client.callTool({ name: 'none' }))).toBe(true);
      expect(errorOf(await client.callTool({ name: 'none', arguments: { extra: 1 } })).status).toBe(
        400,
      );
    });

    it('arrives in an app with no body parser', async () => {
      const client = await clientOf({ providers: [Tools], appOptions: { bodyParser: false } });
      expect(resultOf(await client.callTool({ name: 'by_type', arguments: { a: 2 } }))).toEqual({
        a: 2,
        b: 10,
      });
    });
  });

  it('runs input and output schemas once each, with refinements, defaults and transforms', async () => {
    const tool = defineTool({
      name: 'greet',
      input: z.object({
        name: z
          .string()
          .refine(async (name) => {
            trace.push('input');
            if (name === 'boom') throw new ForbiddenException('hunter2');
            return name !== 'root';
          }, 'is reserved')
          .transform((name) => name.toUpperCase()),
        times: z.number().default(2),
      }),
      output: z.object({
        text: z
          .string()
          .refine(async (text) => (trace.push('output'), text !== 'BADBAD'), 'hunter2'),
        language: z.string().default('en'),
      }),
      execute: ({ name, times }) => ({ text: name.repeat(times), internal: 'dropped' }),
    });
    const server = await startApp({ adapter, mcp: { tools: [tool] } });
    const client = await server.connect();
    await client.listTools();
    const greet = (name: string) => client.callTool({ name: 'greet', arguments: { name } });

    expect(resultOf(await greet('ada'))).toEqual({ text: 'ADAADA', language: 'en' });
    expect(trace).toEqual(['input', 'output']);
    expect(errorOf(await greet('root'))).toMatchObject({
      status: 400,
      message: 'name: is reserved',
    });
    expect(errorOf(await greet('boom'))).toEqual({ status: 500, message: 'Internal server error' });
    const mismatch = await greet('bad');
    expect(errorOf(mismatch).message).toContain('did run');
    expect(textOf(mismatch)).not.toContain('hunter2');
    expect(server.logs.error.at(-1)).toContain('text: hunter2');
  });

  describe('McpResult', () => {
    class User {
      id = 1;
      @Exclude() password = 'hunter2';
    }
    const bytes = Uint8Array.of(9, 0, 255, 1).subarray(1);
    const image = { type: 'image', data: 'AP8B', mimeType: 'image/png' };
    const results = {
      view: () => McpResult.image(bytes, 'image/png'),
      buffer: () => McpResult.image(bytes.slice().buffer, 'image/png'),
      base64: () => McpResult.audio('AP8B\n', 'audio/wav'),
      mixed: () =>
        McpResult.content('Look:', McpResult.image('data:image/png;base64,AP8B', 'image/png'), {
          type: 'resource_link',
          uri: 'a://b',
          name: 'b',
        }),
      structured: () => McpResult.structured(new User(), McpResult.image(bytes, 'image/png')),
      failure: () => McpResult.failure('Out of stock', { sku: 7 }),
      data: () => ({ isError: true, resultType: 'input_required' }),
      garbage: () => McpResult.image('<svg/>', 'image/svg+xml'),
    };
    let run: (name: string) => Promise<any>;
    beforeAll(async () => {
      const envelope = { intercept: (_, next) => next.handle().pipe(map((data) => ({ data }))) };
      const client = await clientOf(
        {
          providers: [
            { provide: APP_INTERCEPTOR, useValue: envelope },
            { provide: APP_INTERCEPTOR, useClass: ClassSerializerInterceptor },
          ],
          mcp: {
            tools: Object.entries(results).map(([name, execute]) => defineTool({ name, execute })),
          },
        },
        { era: 'legacy' },
      );
      run = (name) => client.callTool({ name });
    });

    it('carries images, audio and failures past an interceptor that wraps responses', async () => {
      expect(await run('view')).toEqual({ content: [image] });
      expect(await run('buffer')).toEqual({ content: [image] });
      expect(await run('base64')).toEqual({
        content: [{ type: 'audio', data: 'AP8B', mimeType: 'audio/wav' }],
      });
      expect(await run('mixed')).toEqual({
        content: [
          { type: 'text', text: 'Look:' },
          image,
          { type: 'resource_link', uri: 'a://b', name: 'b' },
        ],
      });
      expect(errorOf(await run('failure'))).toEqual({
        message: 'Out of stock',
        details: { sku: 7 },
      });
    });

    it('passes a structured value through the interceptors', async () => {
      const result = { data: { id: 1 } };
      expect(await run('structured')).toEqual({
        content: [{ type: 'text', text: JSON.stringify(result) }, image],
        structuredContent: { result },
      });
    });

    it('gives protocol keys in ordinary data no meaning', async () => {
      expect(resultOf(await run('data'))).toEqual({ data: results.data() });
    });

    it('does not send text as if it were base64', async () => {
      expect(errorOf(await run('garbage')).status).toBe(500);
    });
  });
});
