import {
  Body,
  Controller,
  Get,
  Param,
  Post,
  UploadedFile,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import { McpTool } from 'nestjs-mcp-controllers';
import { createPostgresStore } from 'nestjs-mcp-controllers/postgres';
import { Pool } from 'pg';
import { catchError, type Observable } from 'rxjs';
import { z } from 'zod';
import { put } from '../bodies/support.js';
import { createPostgres, describeWithPostgres } from '../stores/postgres-server.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { authorizer, ReportsController } from './reports.js';
import { confirmation, connectWithTasks, linkTo } from './support.js';

const BUDGET = 2000;
const rows = Array.from({ length: 500 }, (_, id) => ({ id, title: `Row ${id}` }));
const lengthOf = ({ content }: any) => content.map(({ text }: any) => text).join('').length;

class StaffGuard {
  canActivate = (host: any) => host.switchToHttp().getRequest().headers['x-role'] !== 'guest';
}
const retryOnce = {
  intercept: (_: unknown, next: { handle(): Observable<unknown> }) =>
    next.handle().pipe(catchError(() => next.handle())),
};

@Controller('rows')
class RowsController {
  private tries = 0;

  @Get()
  @UseGuards(StaffGuard)
  @McpTool({ name: 'read_rows', task: 'required' })
  read() {
    return { rows };
  }

  @Post('flaky')
  @UseInterceptors(retryOnce)
  @McpTool({ name: 'flaky', task: true })
  flaky() {
    if (++this.tries === 1) throw new Error('Once.');
    return { tries: this.tries };
  }

  @Post('import')
  @UseInterceptors(FileInterceptor('file'))
  @McpTool({ name: 'import_rows', task: true })
  import(@UploadedFile() file: { buffer: Buffer }) {
    return { text: file.buffer.toString() };
  }

  @Post('jobs')
  @McpTool({
    name: 'export_rows',
    consumes: 'application/x-www-form-urlencoded',
    body: z.object({ tags: z.array(z.string()).optional() }),
    task: {
      status: 'get_job',
      // Each reads what the budget leaves out.
      arguments: (first: typeof rows) => ({ id: `${first.at(-1)!.id}` }),
      state: (job: { rows: typeof rows }) => (job.rows.length === 500 ? 'completed' : 'working'),
    },
  })
  export(@Body() _body: object) {
    return rows;
  }

  @Get('jobs/:id')
  @UseGuards(StaffGuard)
  @McpTool({ name: 'get_job' })
  job(@Param('id') id: string) {
    return { id, rows };
  }
}

describe('tasks beside other features', () => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let ada: Awaited<ReturnType<typeof connectWithTasks>>;
  const store = linkTo();
  const resultOfTask = async (name: string, args = {}) =>
    (await ada.ended(await ada.start(name, args))).result;
  beforeAll(async () => {
    server = await startApp({
      controllers: [RowsController],
      mcp: {
        authorizer,
        resultBudget: BUDGET,
        search: true,
        visibilityGuards: [StaffGuard],
        store,
        confirmation,
        rateLimit: { limit: 1_000_000, windowMs: 600_000 },
      },
    });
    ada = await connectWithTasks(server.url);
  });

  it('shortens a result, and continues it through call_read_tool, as a task again', async () => {
    const first = await resultOfTask('read_rows');
    expect(lengthOf(first)).toBeLessThanOrEqual(BUDGET);
    const second = await resultOfTask('call_read_tool', first.structuredContent.next);
    expect(resultOf(second).rows[0].id).toBe(resultOf(first).rows.length);
    const plain = await server.connect();
    await expect(
      plain.callTool({ name: 'call_read_tool', arguments: { name: 'read_rows' } }),
    ).rejects.toMatchObject({ code: -32021 });
  });

  it("follows a job from its whole results, and shortens the last, with the first one's notice", async () => {
    const args = { name: 'export_rows', arguments: { tags: null } };
    const result = await resultOfTask('call_write_tool', args);
    expect(lengthOf(result)).toBeLessThanOrEqual(BUDGET);
    expect(result.structuredContent).toMatchObject({
      result: { id: '499' },
      next: { name: 'get_job', arguments: { id: '499' } },
      notice: expect.stringContaining('Null counts as not sent'),
    });
  });

  it("keeps a job's notice within the budget for a client without tasks", async () => {
    const result: any = await (await server.connect()).callTool({ name: 'export_rows' });
    expect(lengthOf(result)).toBeLessThanOrEqual(BUDGET);
    expect(result.structuredContent.notice).toContain(
      'Call get_job with {"id":"499"} through call_read_tool',
    );
  });

  it('takes an upload through call_write_tool, and keeps the fields that were asked for', async () => {
    const call = (file: object) => ({
      name: 'import_rows',
      arguments: { file },
      fields: ['text', 'nothing'],
    });
    const { details } = errorOf(await ada.answer('call_write_tool', call({ name: 'a.csv' })));
    const [{ url, upload }] = details.uploads;
    await put(url, 'a,b');
    const result = await resultOfTask('call_write_tool', call({ name: 'a.csv', upload }));
    expect(result.structuredContent).toEqual({
      result: { text: 'a,b' },
      notice: expect.stringContaining('nothing'),
    });
  });

  it('stays one task when an interceptor retries its handler', async () => {
    const id = await ada.start('flaky');
    expect(resultOf((await ada.ended(id)).result)).toEqual({ tries: 2 });
  });

  it('follows visibilityGuards on each request', async () => {
    const guest = await connectWithTasks(server.url, { 'x-role': 'guest' });
    await expect(guest.get(await ada.start('read_rows'))).rejects.toThrow('Task not found');
    await expect(guest.get(await ada.start('export_rows'))).rejects.toThrow('not found');
    expect(resultOf(await guest.answer('export_rows'))[0].id).toBe(0);
  });

  it("counts a job's poll once against the rate limit", async () => {
    const id = await ada.start('export_rows');
    const counted = () => store.records.add('rate:default:subject:ada', 0, 1);
    const before = await counted();
    await ada.get(id);
    expect(await counted()).toBe(before + 1);
  });
});

describeWithPostgres('tasks on PostgreSQL', () => {
  it('are answered, and kept, by a replica that outlives theirs', async () => {
    const postgres = await createPostgres();
    await postgres.start();
    const pool = new Pool({ connectionString: postgres.url });
    const start = () => {
      const store = createPostgresStore(pool, { timeoutMs: 20_000 });
      return startApp({
        controllers: [ReportsController],
        mcp: { authorizer, store, confirmation },
      });
    };
    const servers = [await start(), await start()];
    const [a, b] = await Promise.all(servers.map(({ url }) => connectWithTasks(url)));
    const id = await a.start('interview');
    await b.until(id, { inputRequests: { size: {}, sure: {} } });
    await b.update(id, {
      size: { action: 'accept', content: { pages: 2 } },
      sure: { action: 'accept' },
    });
    await servers[0].close();
    expect(resultOf((await b.get(id)).result)).toEqual([2, 'accept']);
    await servers[1].close();
    await pool.end();
  });
});
