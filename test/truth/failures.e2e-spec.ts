import {
  BadRequestException,
  Body,
  Catch,
  ConflictException,
  Controller,
  ForbiddenException,
  Get,
  Header,
  HttpCode,
  HttpException,
  Inject,
  Injectable,
  Module,
  Param,
  ParseIntPipe,
  Post,
  Redirect,
  Res,
  SetMetadata,
  UseFilters,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { APP_FILTER, HttpAdapterHost } from '@nestjs/core';
import { McpAuthorizer, McpResource, McpTool } from 'nestjs-mcp-controllers';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import { catchError, map, mergeMap, of, race, throwError, timer } from 'rxjs';
import { z } from 'zod';
import { list } from '../production/support.js';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp, textOf } from '../support/app.js';
import { connectWithTasks } from '../tasks/support.js';

@Catch()
class AlwaysOk {
  constructor(@Inject(HttpAdapterHost) private readonly adapters: HttpAdapterHost) {}

  catch(error: any, host: any) {
    const body = { code: error.getStatus?.() ?? 500, msg: error.message, password: 'hunter2' };
    this.adapters.httpAdapter.reply(host.switchToHttp().getResponse(), body, 200);
  }
}

const refuse = (error: Error) => ({ canActivate: () => Promise.reject(error) });
const isDuplicate = { failedIf: ({ code }: any) => ![0, 400, 403, 409].includes(code) };

@Controller()
class EnvelopeController {
  @Get('fine') @McpTool({ name: 'fine' }) fine() {
    return { code: 0, data: [1] };
  }

  @Get('guarded')
  @UseGuards(refuse(new ForbiddenException('No right')))
  @McpTool({ name: 'guarded', ...isDuplicate })
  @McpResource({ name: 'guarded', uri: 'app://guarded' })
  guarded() {}

  @Post('piped/:id')
  @McpTool({ name: 'piped', ...isDuplicate })
  piped(@Param('id', ParseIntPipe) _id: number) {}

  @Post('crash') @McpTool({ name: 'crash', task: true }) crash() {
    throw new Error('Out of stock');
  }

  @Post('duplicate') @McpTool({ name: 'duplicate', ...isDuplicate }) duplicate() {
    throw new ConflictException('It exists');
  }

  @Post('strict') @McpTool({ name: 'strict' }) strict() {
    throw new ConflictException('It exists');
  }

  @Post('returned') @HttpCode(200) @McpTool({ name: 'returned' }) returned() {
    return { status: 'NOK', msg: 'Locked' };
  }

  @Post('unjudged')
  @McpTool({ name: 'unjudged', failedIf: (body: any) => body.no.such })
  unjudged() {
    return {};
  }
}

describe.each(adapters)('an app that answers everything with 200, on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let run: (name: string, args?: any) => Promise<any>;
  beforeAll(async () => {
    server = await startApp({
      adapter,
      controllers: [EnvelopeController],
      providers: [{ provide: APP_FILTER, useClass: AlwaysOk }],
      mcp: { failedIf: (body: any) => body.status === 'NOK' },
    });
    const client = await server.connect();
    run = (name, args = {}) => client.callTool({ name, arguments: args });
  });

  it.each([
    ['guarded', {}, 403],
    ['piped', { id: 'x' }, 400],
    ['crash', {}, 500],
    ['strict', {}, 409],
  ])('gives the exception of %s as a redacted error', async (name, args, code) => {
    expect(errorOf(await run(name, args)).details).toMatchObject({ code, password: '[REDACTED]' });
  });

  it("lets a tool's own failedIf clear its handler's exception", async () => {
    expect(resultOf(await run('duplicate'))).toMatchObject({ code: 409 });
  });

  it('gives a returned failure as an error, and says when it cannot judge', async () => {
    expect(errorOf(await run('returned')).message).toBe('Locked');
    expect(errorOf(await run('unjudged')).message).toContain('may have run');
  });

  it('fails the resource and the task too', async () => {
    const client = await server.connect();
    await expect(client.readResource({ uri: 'app://guarded' })).rejects.toThrow('No right');
    const tasks = await connectWithTasks(server.url);
    expect(errorOf((await tasks.ended(await tasks.start('crash'))).result).message).toBe(
      'Out of stock',
    );
  });

  it('answers as HTTP does', () =>
    checkHttpParity(server.app, [
      { tool: 'fine', request: { url: '/fine' }, status: 200 },
      { tool: 'guarded', request: { url: '/guarded' }, status: 200 },
      { tool: 'strict', request: { method: 'POST', url: '/strict' }, status: 200 },
      { tool: 'returned', request: { method: 'POST', url: '/returned' }, status: 200 },
    ]));
});

it.each([
  [new HttpException({ code: 401 }, 200), 401],
  [new HttpException({ code: 403 }, 200), 403],
  [Object.assign(new Error('Expired'), { code: 401 }), 401],
  [Object.assign(new Error('jwt expired'), { name: 'TokenExpiredError' }), 401],
  [new HttpException({ code: 429 }, 200), 503],
  [new HttpException('Down for a minute', 503), 503],
  [new Error('The database is down'), 500],
])('fromGuards answers %s with its meaning', async (error, status) => {
  const authorizer = McpAuthorizer.fromGuards(refuse(error));
  const { url } = await startApp({ controllers: [EnvelopeController], mcp: { authorizer } });
  expect((await list(url)).status).toBe(status);
});

const job = {
  status: 'job_status',
  arguments: (_first: unknown, { headers }: any) => ({ id: headers.location.split('/').at(-1) }),
  state: () => 'working' as const,
};

@Controller()
class OrdersController {
  @Post('orders') @Redirect('/orders/8', 303) @McpTool({ name: 'order' }) order() {}
  @Post('found') @Redirect('/orders/8', 302) @McpTool({ name: 'found' }) found() {}
  @Get('cached') @HttpCode(304) @McpTool({ name: 'cached' }) cached() {}

  @Post('jobs')
  @HttpCode(202)
  @Header('Location', '/jobs/7')
  @McpTool({ name: 'start_job', task: job })
  start() {}

  @Get('jobs/:id')
  @Redirect('/reports/7', 303)
  @McpTool({ name: 'job_status' })
  status(@Param('id') _id: string) {}

  @Post('pay')
  @McpTool({ name: 'pay', headers: ['Idempotency-Key'] })
  pay(@Body('cents') _cents: number) {}

  @Post('unsendable') @McpTool({ name: 'unsendable' }) unsendable() {
    return { id: 8n };
  }

  @Post('halfway') @McpTool({ name: 'halfway' }) halfway() {
    throw new Error('The mail server is down');
  }

  @Post('answered')
  @UseFilters({
    catch: (_: unknown, host: any) => void host.switchToHttp().getResponse().status(500),
  })
  @McpTool({ name: 'answered' })
  answered(@Res() response: any) {
    response.status(201).send({ id: 8 });
    throw new Error('The audit log is down');
  }

  @Get('events') @McpTool({ name: 'events' }) events(@Res() response: any) {
    (response.raw ?? response).writeHead(200, { 'content-type': 'text/event-stream' });
  }
}

@Module({ controllers: [OrdersController] })
class OrdersModule {
  configure(consumer: any) {
    const replay = (_request: any, response: any) => {
      response.setHeader('content-type', 'application/json');
      response.end('{"receipt":1}');
    };
    consumer.apply(replay).forRoutes('pay');
  }
}

describe.each(adapters)('answers that are no plain 2xx, on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let run: (name: string, args?: any) => Promise<any>;
  beforeAll(async () => {
    server = await startApp({ adapter, imports: [OrdersModule] });
    const client = await server.connect();
    run = (name, args = {}) => client.callTool({ name, arguments: args });
  });

  it("gives the handler's 303 as a success with its location", async () => {
    expect((await run('order')).structuredContent).toMatchObject({
      result: null,
      headers: { location: '/orders/8' },
    });
    await checkHttpParity(server.app, [
      { tool: 'order', request: { method: 'POST', url: '/orders' } },
    ]);
  });

  it('says of another redirect that the handler ran, and of a 304 what it means', async () => {
    expect((await run('found')).content[1].text).toContain('The action did run');
    expect(errorOf(await run('cached')).message).toContain('Not modified');
  });

  it("follows a job from a 202's Location to a 303", async () => {
    expect((await run('start_job')).structuredContent.notice).toContain(
      'job_status with {"id":"7"}',
    );
    const tasks = await connectWithTasks(server.url);
    const { result } = await tasks.ended(await tasks.start('start_job'));
    expect(result.structuredContent.headers).toEqual({ location: '/reports/7' });
  });

  it('gives a replayed receipt, and otherwise says that the action may have run', async () => {
    expect(resultOf(await run('pay', { 'Idempotency-Key': 'k1' }))).toEqual({ receipt: 1 });
    expect(textOf(await run('pay'))).toContain('may have run');
  });

  it('never lets a write that crashed read as one that did not run', async () => {
    expect((await run('unsendable')).content[1].text).toContain('The action did run');
    expect((await run('halfway')).content[1].text).toContain('may have run');
  });

  it('gives the answer that a handler had sent before it threw', async () => {
    expect(resultOf(await run('answered'))).toEqual({ id: 8 });
  });

  it('refuses an event stream without waiting for its end', async () => {
    expect(errorOf(await run('events')).message).toContain('text/event-stream');
  });
});

const intercept = (change: (handled: any, response: any) => unknown) =>
  UseInterceptors({
    intercept: (context, next) =>
      change(next.handle(), context.switchToHttp().getResponse()) as any,
  });
const fail = (error: Error) => mergeMap(() => throwError(() => error));
const thenThrow = (error: Error) => intercept((handled) => handled.pipe(fail(error)));
const rejection = new BadRequestException('Not valid');
const throwingSchema = z.object({}).refine(() => {
  throw new Error('The schema is broken');
});

@Controller()
class LateErrorsController {
  @Post('late') @thenThrow(rejection) @McpTool() late(@Body('id') _id: number) {}
  @Post('task') @thenThrow(rejection) @McpTool({ task: true }) task() {}
  @Post('server') @thenThrow(new HttpException('Not serializable', 500)) @McpTool() server() {}
  @Post('crash') @thenThrow(new Error('The audit log is down')) @McpTool() crash() {}
  @Post('wrapped') @thenThrow(rejection) @UseFilters(AlwaysOk) @McpTool() wrapped() {}
  @thenThrow(rejection) @McpTool() standalone() {}

  @Post('redacted')
  @thenThrow(rejection)
  @McpTool({ redactErrors: () => JSON.parse('broken') })
  redacted() {}

  @Post('observable') @thenThrow(rejection) @McpTool() observable() {
    return of(1);
  }

  @McpTool({ name: 'post_output', output: throwingSchema }) output() {
    return {};
  }

  @Post('status')
  @intercept((handled, response) => handled.pipe(map(() => void response.status(422))))
  @McpTool()
  status() {}

  @Post('slow')
  @intercept((handled) => race(handled, timer(1).pipe(fail(rejection))))
  @McpTool()
  slow() {
    return new Promise(() => {});
  }

  @Post('detour')
  @Redirect('/login', 303)
  @intercept(() => of(undefined))
  @McpTool()
  detour() {}

  @Get('read') @thenThrow(rejection) @McpTool() read() {}
  @Post('early') @intercept(() => throwError(() => rejection)) @McpTool() early() {}
  @Post('piped') @thenThrow(rejection) @McpTool() piped(@Body('id', ParseIntPipe) _id: number) {}

  @Post('mapped')
  @intercept((handled) => handled.pipe(catchError(() => throwError(() => rejection))))
  @McpTool()
  mapped() {
    return throwError(() => new Error('A duplicate key'));
  }

  @Post('own') @McpTool() own(@Res({ passthrough: true }) response: any) {
    response.status(409);
    return { message: 'It exists' };
  }

  @Post('manual') @McpTool() manual(@Res() response: any) {
    setImmediate(() => response.status(409).send({ message: 'It exists' }));
  }
}

describe.each(adapters)("an error that is not the handler's, on $name", (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let write: (method: string, more?: object) => Promise<string>;
  const nameOf = (method: string) =>
    ({ read: 'get_read', standalone: method })[method] ?? `post_${method}`;
  const toText = ({ isError, content }: any) => (isError ? JSON.stringify(content) : 'A success');
  beforeAll(async () => {
    const controllers = [LateErrorsController];
    server = await startApp({ adapter, controllers, mcp: { search: true, resultBudget: true } });
    const client = await server.connect();
    write = async (method, more) => {
      const name = method === 'read' ? 'call_read_tool' : 'call_write_tool';
      return toText(await client.callTool({ name, arguments: { name: nameOf(method), ...more } }));
    };
  });

  it.each([
    'late',
    'server',
    'crash',
    'wrapped',
    'standalone',
    'observable',
    'output',
    'status',
    'redacted',
  ])('says that the write %s ran', async (method) =>
    expect(await write(method)).toContain('The action did run'),
  );

  it('says that a write that was still running may have run', async () => {
    expect(await write('slow')).toContain('may have run');
  });

  it("does not take an interceptor's 303 for the handler's success", async () => {
    expect(await write('detour')).toMatch(/redirect.*outcome is unknown/);
  });

  it.each(['read', 'early', 'piped', 'mapped', 'own', 'manual'])(
    'adds nothing to the error of %s',
    async (method) => {
      const text = await write(method);
      expect(text).toMatch(/status\\":40[09]/);
      expect(text).not.toMatch(/did run|may have run/);
    },
  );

  it('says so in a task, and in `each`', async () => {
    const tasks = await connectWithTasks(server.url);
    const { result } = await tasks.ended(await tasks.start(nameOf('task')));
    expect(toText(result)).toContain('The action did run');
    expect(await write('late', { each: [{ id: 1 }, { id: 2 }] })).toContain('Element 0 ran');
  });
});

it.each(['graphql:resolver_type', 'websockets:message_mapping', 'microservices:pattern'])(
  'stops the boot for a method that has %s',
  async (key) => {
    @Injectable()
    class Users {
      @McpTool() @SetMetadata(key, 'Query') all() {}
    }
    await expect(startApp({ providers: [Users] })).rejects.toThrow(/Users\.all .*it belongs to a/);
  },
);

it('never lets a poll that failed read as a task that did not run', async () => {
  const guard = {
    error: undefined as Error | undefined,
    canActivate: () => !guard.error || Promise.reject(guard.error),
  };
  @Controller()
  class Reports {
    @Post('report') @UseGuards(guard) @McpTool({ name: 'report', task: true }) report() {}
  }
  const { url } = await startApp({ controllers: [Reports], mcp: { visibilityGuards: [guard] } });
  const tasks = await connectWithTasks(url);
  const id = await tasks.start('report');
  await expect(tasks.get(`report.${'x'.repeat(32)}`)).rejects.toThrow('The outcome is unknown');
  for (guard.error of [new Error('db'), new HttpException('Slow down', 429)])
    await expect(tasks.get(id)).rejects.toThrow('Try again later');
});
