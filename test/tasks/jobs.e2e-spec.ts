import {
  ConflictException,
  Controller,
  Delete,
  Get,
  Headers,
  Param,
  Post,
  ServiceUnavailableException,
} from '@nestjs/common';
import { defineTool, McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { eras, resultOf, startApp } from '../support/app.js';
import { authorizer } from './reports.js';
import { confirmation, connectWithTasks, linkTo } from './support.js';

const task = {
  status: 'get_export',
  arguments: ({ id }: { id: string }) => ({ id }),
  state: ({ state }: { state: any }) => state,
};
const jobs = new Map<string, { state: string; url?: string }>();
const polls: string[] = [];

@Controller('exports')
class ExportsController {
  @Post()
  @McpTool({
    name: 'export',
    task: { ...task, cancel: 'cancel_export' },
    output: z.object({ id: z.string() }),
  })
  start() {
    const id = `job-${jobs.size}`;
    jobs.set(id, { state: 'working' });
    return { id };
  }

  @Post('final')
  @McpTool({ name: 'export_for_good', task })
  startForGood() {
    return this.start();
  }

  @Post('odd')
  @McpTool({ name: 'export_oddly', task })
  startOddly() {
    return null;
  }

  @Post('wrapped')
  @McpTool({ name: 'export_in_envelope', task })
  startInEnvelope() {
    return { data: this.start() };
  }

  @Post('unqueued')
  @McpTool({ name: 'export_without_id', task })
  startWithoutId() {
    return { id: null };
  }

  @Get(':id')
  @McpTool({ name: 'get_export' })
  get(@Param('id') id: string, @Headers() headers: Record<string, string>) {
    polls.push(headers.authorization);
    if (jobs.get(id)!.state === 'down') throw new ServiceUnavailableException('The queue is down.');
    return jobs.get(id);
  }

  @Delete(':id')
  @McpTool({ name: 'cancel_export', scopes: ['cancel'] })
  cancel(@Param('id') id: string) {
    if (jobs.get(id)!.url) throw new ConflictException('It is locked.');
    jobs.set(id, { state: 'removed' });
  }
}

describe("a job on the app's own queue", () => {
  const store = linkTo();
  let server: Awaited<ReturnType<typeof startApp>>;
  let ada: Awaited<ReturnType<typeof connectWithTasks>>;
  const as = (headers: Record<string, string>) => connectWithTasks(server.url, headers);
  beforeAll(async () => {
    server = await startApp({
      controllers: [ExportsController],
      mcp: { authorizer, store, confirmation },
    });
    ada = await as({ authorization: 'first', 'x-scopes': 'cancel' });
    // The client checks a task's result against the output schema that it has seen listed.
    await ada.client.listTools();
  });
  beforeEach(() => {
    jobs.clear();
    polls.length = 0;
    store.isCut = false;
  });

  it('is asked about as whoever polls, until its end is stored', async () => {
    const id = await ada.start('export');
    authorizer.named.length = 0;
    expect((await ada.get(id)).status).toBe('working');
    expect(authorizer.named).toEqual(['export', 'get_export']);
    expect((await (await as({ authorization: 'renewed' })).get(id)).status).toBe('working');

    jobs.set('job-0', { state: 'completed', url: '/files/1' });
    expect(resultOf((await ada.get(id)).result)).toEqual({ state: 'completed', url: '/files/1' });
    jobs.clear();
    expect(resultOf((await ada.get(id)).result).url).toBe('/files/1');
    await expect((await as({ 'x-user': 'bob' })).get(id)).rejects.toThrow('Task not found');
    expect(polls).toEqual(['first', 'renewed', 'first']);
  });

  it('completes with an error when the job fails, and outlives a poll that fails', async () => {
    const id = await ada.start('export');
    jobs.set('job-0', { state: 'down' });
    await expect(ada.get(id)).rejects.toThrow('The queue is down.');
    jobs.set('job-0', { state: 'no state of ours' });
    await expect(ada.get(id)).rejects.toThrow('could not be read');
    expect(server.logs.error.join()).toContain('`task.state` must return one of');

    jobs.set('job-0', { state: 'failed' });
    expect(await ada.get(id)).toMatchObject({
      status: 'completed',
      result: { isError: true, content: [{ text: '{"state":"failed"}' }] },
    });
  });

  it("is cancelled by the app's tool, within the caller's scopes", async () => {
    const id = await ada.start('export');
    await expect((await as({})).cancel(id)).rejects.toThrow(/scope/i);
    await ada.cancel(id);
    expect([jobs.get('job-0')!.state, (await ada.get(id)).status]).toEqual([
      'removed',
      'cancelled',
    ]);
  });

  it('is not called cancelled when the app refuses, has no tool for it, or is done', async () => {
    const ids = [
      await ada.start('export'),
      await ada.start('export_for_good'),
      await ada.start('export'),
    ];
    jobs.set('job-0', { state: 'working', url: '/partial' });
    jobs.set('job-2', { state: 'completed' });
    await expect(ada.cancel(ids[0])).rejects.toThrow(/not cancelled.*It is locked/);
    await ada.cancel(ids[1]);
    await ada.cancel(ids[2]);
    const tasks = await Promise.all(ids.map(ada.get));
    expect(tasks.map(({ status }) => status)).toEqual(['working', 'working', 'completed']);
  });

  it.each(eras)('tells a %s client without the extension what to call', async (era) => {
    const result = await (await server.connect({ era })).callTool({ name: 'export_for_good' });
    expect(result.structuredContent).toEqual({
      result: { id: 'job-0' },
      notice: expect.stringContaining('Call get_export with {"id":"job-0"}'),
    });
  });

  it('gives the first result, and logs why, when `arguments` misses the id', async () => {
    expect(resultOf(await ada.answer('export_in_envelope'))).toEqual({ data: { id: 'job-0' } });
    expect(server.logs.error.join()).toContain('gave no "id", which get_export needs');
    expect(resultOf(await ada.answer('export_without_id'))).toEqual({ id: null });
  });

  it('gives the first result wherever a job that has started cannot be a task', async () => {
    const blind = await as({ 'x-tools': 'export' });
    expect(resultOf(await blind.answer('export'))).toEqual({ id: 'job-0' });
    expect((await ada.answer('export_oddly')).content.at(-1).text).toContain('Call get_export to');
    store.isCut = true;
    expect((await ada.answer('export')).structuredContent.notice).toContain('{"id":"job-1"}');
  });
});

it.each<[object, string]>([
  [{ status: 'nothing' }, '`task.status` names "nothing", which is not a tool'],
  [{ cancel: 'nothing' }, '`task.cancel` names "nothing", which is not a tool'],
  [{ status: 'write' }, '"write", which is not read-only'],
  [{ status: 'ask' }, '"ask", which has `confirm`'],
  [{ cancel: 'ask' }, '`task.cancel` names "ask", which has `confirm`'],
  [{ cancel: 'start' }, '"start", which has a `task` itself'],
  [{ state: undefined }, '`task` must be'],
  [{ cancle: 'write' }, '`task.cancle` is not an option'],
])('stops the boot for a job with %j', async (options, problem) => {
  const tools = [
    { name: 'start', task: { ...task, ...options } },
    { name: 'get_export', readOnlyHint: true },
    { name: 'write' },
    { name: 'ask', readOnlyHint: true, confirm: true },
  ].map((one) => defineTool({ ...one, execute: () => 1 }));
  await expect(startApp({ mcp: { tools } })).rejects.toThrow(problem);
});
