// The app under the hostile soak, on the adapter that its argument names. Every limit is the default.
import 'reflect-metadata';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { writeHeapSnapshot } from 'node:v8';
import {
  Body,
  Controller,
  Get,
  Injectable,
  Module,
  Param,
  Post,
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

const MIB = 2 ** 20;
const IMAGE = Buffer.alloc(10 * MIB, 1);
const ROWS = Array.from({ length: 10_000 }, (_, id) => ({ id, title: `Row ${id}`, tags: ['a'] }));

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
  @Post('files')
  @McpTool({ name: 'attach', consumes: 'application/octet-stream' })
  attach(@Body() bytes: Buffer) {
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
class NobodyLogin extends McpLogin {
  async verify() {
    return undefined;
  }
  async credentials() {
    return undefined;
  }
}

const common = {
  authorizer: {
    async authorize({ request }) {
      const subject = /^Bearer (tenant-\d+)$/.exec(request.headers.authorization ?? '')?.[1];
      // Asking an identity provider about a token that it does not know takes longer.
      await sleep(subject ? 1 : 500);
      return subject ? { subject } : (false as const);
    },
  },
  reportError: recordFault,
};

@Module({
  imports: [
    McpModule.forRoot({ ...common, search: true, resultBudget: true }),
    McpModule.forRoot({ ...common, id: 'sessions', path: '/sessions', sessions: true }),
    McpModule.forRoot({
      id: 'login',
      path: '/login',
      publicUrl: 'http://localhost/login',
      authorizer: NobodyLogin,
      login: { secret: 'a secret of at least thirty-two bytes', scopes: { read: 'Read' } },
    }),
  ],
  controllers: [ShopController],
})
class AppModule {}

async function main() {
  const isFastify = process.argv[2] === 'fastify';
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
      return process.send!(writeHeapSnapshot(`.cache/soak-${process.argv[2]}.heapsnapshot`));
    for (let round = 0; round < 3; round++) await sleep(200).then(() => gc!());
    const { heapUsed: heap, arrayBuffers: buffers } = process.memoryUsage();
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    const cpuSeconds = Math.round((userCPUTime + systemCPUTime) / 1e6);
    process.send!({ ...stats, heap, buffers, peak: maxRSS * 1024, cpuSeconds });
  });
  process.on('disconnect', () => void app.close());
  process.send!([await app.getUrl()]);
}
main().catch((error) => {
  console.error(error);
  process.exit(1);
});
