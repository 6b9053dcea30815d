// The app under the hostile soak, on the adapter and the store that its arguments name.
import 'reflect-metadata';
import { AsyncLocalStorage } from 'node:async_hooks';
import { EventEmitter, once } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { writeHeapSnapshot } from 'node:v8';
import {
  BadRequestException,
  Body,
  Controller,
  Get,
  Injectable,
  Module,
  Param,
  Post,
  Query,
  Req,
  StreamableFile,
  UseGuards,
  ValidationPipe,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Type } from 'class-transformer';
import { IsInt, IsOptional, IsString, Matches, MaxLength, ValidateNested } from 'class-validator';
import {
  getMcpCall,
  McpCtx,
  McpLogin,
  McpModule,
  McpRegistry,
  McpResource,
  McpTool,
  type McpContext,
} from 'nestjs-mcp-controllers';
import { createPostgresStore } from 'nestjs-mcp-controllers/postgres';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import pg from 'pg';

const [adapterName, storeUrl] = process.argv.slice(2);
const pool = storeUrl.startsWith('postgres')
  ? new pg.Pool({ connectionString: storeUrl })
  : undefined;
const sharedStore = pool
  ? createPostgresStore(pool)
  : storeUrl.startsWith('redis')
    ? createRedisStore(storeUrl)
    : undefined;
const SECRET = 'a secret of at least thirty-two bytes';
/** Lets tasks that wait for it end together. */
const signals = new EventEmitter().setMaxListeners(0);

const loopDelay = monitorEventLoopDelay({ resolution: 5 });
loopDelay.enable();

const MIB = 2 ** 20;
const IMAGE = Buffer.alloc(10 * MIB, 1);
const ROWS = Array.from({ length: 10_000 }, (_, id) => ({ id, title: `Row ${id}`, tags: ['a'] }));

const MEGABYTE_OF_ROWS = ROWS.map((row) => ({ ...row, text: 'x'.repeat(45) }));

const stats = { running: 0, faults: [] as string[], unhandled: [] as string[] };
process.on('unhandledRejection', (error) => stats.unhandled.push(String(error)));
process.on('uncaughtException', (error) => stats.unhandled.push(String(error)));
const recordFault = (fault: unknown) => void stats.faults.push(String(fault));

async function counted(work: Promise<unknown>) {
  stats.running++;
  await work.finally(() => stats.running--);
}
const untilAborted = async (signal: AbortSignal) => signal.aborted || once(signal, 'abort');

class LineDto {
  @IsString() sku!: string;
  @IsInt() quantity!: number;
}
class OrderDto {
  @IsOptional() @MaxLength(254) @Matches(/^\S+@\S+\.\S+$/) email?: string;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => LineDto) lines?: LineDto[];
}
class NoteDto {
  @IsString() nonce!: string;
}

const server = ['default', 'sessions'];

@Controller()
class ShopController {
  constructor(private readonly registry: McpRegistry) {}

  @Post('notes')
  @McpTool({ name: 'note', server: [...server, 'login'] })
  note(@Body() { nonce }: NoteDto) {
    return { nonce };
  }
  @McpTool({ name: 'report' })
  async report(@Body() { nonce }: NoteDto, @McpCtx() context: McpContext) {
    await context.progress(1);
    return { nonce };
  }
  @Post('orders')
  @UseGuards({ canActivate: () => false })
  @McpTool({ name: 'order' })
  order(@Body() _order: OrderDto) {}
  @Get('wait')
  @McpTool({ name: 'wait' })
  wait(@Req() request) {
    return counted(untilAborted(getMcpCall(request)!.signal));
  }
  @McpTool({ name: 'job', task: true })
  job(@McpCtx() { signal }: McpContext) {
    return counted(untilAborted(signal));
  }
  @McpTool({ name: 'rows_later', task: true, resultBudget: false })
  async rowsLater(@Body() { nonce }: NoteDto) {
    await once(signals, nonce);
    return MEGABYTE_OF_ROWS;
  }
  @McpTool({ name: 'image_later', task: true })
  async imageLater(@Body() { nonce }: NoteDto) {
    await once(signals, nonce);
    return new StreamableFile(IMAGE.subarray(MIB), { type: 'image/png' });
  }
  @Post('signals')
  signal(@Body() { nonce }: NoteDto) {
    return { heard: signals.emit(nonce) };
  }
  @Post('exports')
  @McpTool({
    name: 'export',
    task: { status: 'export_status', arguments: () => ({}), state: () => 'completed' },
  })
  startExport() {
    return {};
  }
  @Get('exports')
  @McpTool({ name: 'export_status', resultBudget: false })
  exportStatus() {
    return MEGABYTE_OF_ROWS;
  }
  @McpTool({ name: 'careful', confirm: true, server })
  careful() {}
  @Post('busy')
  busy() {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
    return {};
  }
  @McpTool({ name: 'count' })
  count(@McpCtx() context: McpContext) {
    const loop = async () => {
      for (let step = 1; !context.signal.aborted; step++)
        await context.progress(step, undefined, String(step).padEnd(50_000));
    };
    return counted(loop());
  }
  @Get('image')
  @McpTool({ name: 'image' })
  image() {
    return new StreamableFile(IMAGE, { type: 'image/png' });
  }
  @Get('rows')
  @McpTool({ name: 'rows' })
  rows() {
    return ROWS;
  }
  @Get('pages')
  @McpTool({ name: 'pages' })
  pages(@Query('page') page: number) {
    return { items: ROWS.slice((page - 1) * 100, page * 100), total: ROWS.length };
  }
  @Get('report')
  @McpTool({ name: 'pdf' })
  pdf() {
    // Small, since the memory store still holds it when the buffers are read.
    return new StreamableFile(IMAGE.subarray(8 * MIB), { type: 'application/pdf' });
  }
  /** The event loop's longest delay since this was last asked. */
  @Post('delay')
  delay() {
    const longestMs = loopDelay.max / 1e6;
    loopDelay.reset();
    return { longestMs };
  }
  @Post('files')
  @McpTool({ name: 'attach', consumes: 'application/octet-stream' })
  attach(@Body() bytes: Buffer, @Req() { headers }) {
    if (headers['x-refuse']) throw new BadRequestException();
    return bytes.length;
  }
  @McpResource({ name: 'file', uriTemplate: 'repo://{+project}/{+path}{/rest*}', server })
  file(@Param('path') path: string) {
    return path;
  }
  @Post('changes')
  async change(@Body() { uris, times }: { uris: string[]; times: number }) {
    for (let count = 0; count < times; count++) {
      for (const uri of uris) this.registry.notifyResourceUpdated(uri);
      await setImmediate();
    }
    return {};
  }
}

@Injectable()
class AnybodyLogin extends McpLogin {
  async verify({ username }) {
    return { subject: username };
  }
  async credentials() {
    return { headers: { authorization: 'Bearer inner' } };
  }
}

const common = {
  authorizer: {
    async authorize({ request }) {
      const token = request.headers.authorization ?? '';
      const subject = token.startsWith('Bearer key-')
        ? 'anonymous'
        : /^Bearer (tenant-\d+)$/.exec(token)?.[1];
      // Asking an identity provider about a token that it does not know takes longer.
      await sleep(subject ? 1 : 500);
      return subject ? { subject } : (false as const);
    },
  },
  reportError: recordFault,
  store: sharedStore,
  confirmation: { secret: SECRET },
  // The only limit that is not the default, so that stored results have expired when the heap is read.
  limits: { taskTtlMs: sharedStore ? 600_000 : 30_000 },
};

@Module({
  imports: [
    McpModule.forRoot({ ...common, search: true, resultBudget: true, scripts: true }),
    McpModule.forRoot({ ...common, id: 'sessions', path: '/sessions', sessions: true }),
    McpModule.forRoot({
      id: 'login',
      path: '/login',
      publicUrl: 'http://localhost/login',
      authorizer: AnybodyLogin,
      store: sharedStore,
      login: { secret: SECRET, scopes: { read: 'Read' } },
    }),
  ],
  controllers: [ShopController],
})
class AppModule {}

async function main() {
  const isFastify = adapterName === 'fastify';
  const adapter = isFastify ? new FastifyAdapter() : new ExpressAdapter();
  const app: any = await NestFactory.create(AppModule, adapter, {
    logger: { log() {}, warn() {}, error: recordFault },
  });
  // The app takes as much as the endpoint does, so that its parser's limit stops nothing first.
  if (isFastify) {
    app.useBodyParser('application/json', { bodyLimit: 4 * MIB }, (_, bytes, done) =>
      done(null, JSON.parse(bytes)),
    );
    app.useBodyParser('application/octet-stream', { bodyLimit: 10 * MIB });
  } else {
    app.useBodyParser('json', { limit: 4 * MIB });
    app.useBodyParser('raw', { limit: 10 * MIB });
  }
  // As nestjs-cls does. A timer that a request starts then keeps that request.
  const context = new AsyncLocalStorage();
  app.use((request, _, next) => context.run({ request }, next));
  app.useGlobalPipes(new ValidationPipe({ whitelist: true, forbidNonWhitelisted: true }));
  // Or a caller could send on a connection just as the server closes it.
  app.getHttpServer().keepAliveTimeout = 0;
  await app.listen(0, '127.0.0.1');

  process.on('message', async (message) => {
    if (message === 'snapshot')
      return process.send!(writeHeapSnapshot(`.cache/soak-${adapterName}.heapsnapshot`));
    for (let round = 0; round < 3; round++) await sleep(200).then(() => gc!());
    const { heapUsed: heap, arrayBuffers: buffers } = process.memoryUsage();
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    const cpuSeconds = Math.round((userCPUTime + systemCPUTime) / 1e6);
    const quotas = Object.values<any>(globalThis[Symbol.for('nestjs-mcp-controllers:memory')]);
    const charged = quotas.reduce((sum, { used }) => sum + used, 0);
    process.send!({ ...stats, charged, heap, buffers, peak: maxRSS * 1024, cpuSeconds });
  });
  process.on('disconnect', () => void app.close().then(() => pool?.end()));
  process.send!([await app.getUrl()]);
}
main().catch((error) => {
  console.error(error);
  process.exit(1);
});
