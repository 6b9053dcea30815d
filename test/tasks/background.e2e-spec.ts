import { McpEvents } from 'nestjs-mcp-controllers';
import { eventually } from '../production/support.js';
import { adapters } from '../support/adapters.js';
import { eras, errorOf, resultOf, startApp } from '../support/app.js';
import { modern, rpc } from '../support/raw.js';
import { authorizer, ReportsController, runs } from './reports.js';
import { connectWithTasks } from './support.js';

const entered = (name: string) => eventually(() => runs.get(name)!.context && runs.get(name)!);

describe.each(adapters)('a background task on $name', (adapter) => {
  it('starts once the guards and pipes have passed, shows progress, and gives the result', async () => {
    const { url, app } = await startApp({
      adapter,
      controllers: [ReportsController],
      mcp: { authorizer },
    });
    const events: any[] = [];
    app.get(McpEvents).on('mcp.tool.complete', (event) => void events.push(event.outcome));
    const [ada, banned] = [
      await connectWithTasks(url),
      await connectWithTasks(url, { 'x-user': 'banned' }),
    ];
    expect(errorOf(await banned.answer('build', { name: 'a' })).status).toBe(403);
    expect(errorOf(await ada.answer('build', { name: {} })).status).toBe(400);

    const id = await ada.start('build', { name: 'a' });
    const { context, finish } = await entered('a');
    await context.progress(1, 4);
    expect(await ada.get(id)).toMatchObject({ status: 'working', statusMessage: '1 of 4' });
    await context.progress(2, 4, 'Page 2');
    expect((await ada.get(id)).statusMessage).toBe('Page 2');
    await ada.client.close();

    finish({ pages: 4 });
    const later = await connectWithTasks(url);
    expect(resultOf((await later.ended(id)).result)).toEqual({ pages: 4 });
    expect([context.signal.aborted, events]).toEqual([false, ['error', 'error', 'success']]);
    expect(resultOf((await later.ended(await later.start('quick'))).result)).toEqual({
      done: true,
    });
  });
});

describe('a background task', () => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let ada: Awaited<ReturnType<typeof connectWithTasks>>;
  beforeAll(async () => {
    server = await startApp({ controllers: [ReportsController], mcp: { authorizer } });
    ada = await connectWithTasks(server.url);
  });

  it.each(eras)(
    'is an ordinary call for a %s client without the extension, or an error',
    async (era) => {
      const client = await server.connect({ era });
      expect(resultOf(await client.callTool({ name: 'quick' }))).toEqual({ done: true });
      await expect(client.callTool({ name: 'required' })).rejects.toMatchObject({
        code: -32021,
        data: { requiredCapabilities: { extensions: { 'io.modelcontextprotocol/tasks': {} } } },
      });
      expect(runs.has('required')).toBe(false);
    },
  );

  it('cannot be listened to by a client without the extension', async () => {
    const listen = async (capabilities: object) => {
      const message = rpc('subscriptions/listen', { notifications: { taskIds: ['a'] } });
      const { body, headers } = modern(message, { 'x-user': 'ada' }, capabilities);
      const accept = 'application/json, text/event-stream';
      return fetch(server.url, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: { accept, 'content-type': 'application/json', ...headers },
      });
    };
    const extensions = { 'io.modelcontextprotocol/tasks': {} };
    const [refused, accepted] = [await listen({}), await listen({ extensions })];
    await accepted.body!.cancel();
    expect([refused.status, accepted.status]).toEqual([400, 200]);
    expect(await refused.json()).toMatchObject({
      id: 1,
      error: { code: -32021, data: { requiredCapabilities: { extensions } } },
    });
  });

  it("completes with the app's error, hides a crash, and fails for a protocol error", async () => {
    const refused = await ada.ended(await ada.start('required'));
    expect([refused.status, errorOf(refused.result).status]).toEqual(['completed', 409]);

    const id = await ada.start('build', { name: 'a' });
    (await entered('a')).fail(new Error('password=hunter2'));
    expect(errorOf((await ada.ended(id)).result).message).toBe('Internal server error');

    expect(await ada.ended(await ada.start('protocol_error'))).toMatchObject({
      status: 'failed',
      error: { code: -32005, message: 'No object.' },
    });
  });

  it('asks for approval before it exists', async () => {
    const asker = await connectWithTasks(server.url);
    const action = jest.fn().mockReturnValueOnce('decline').mockReturnValue('accept');
    asker.client.setRequestHandler('elicitation/create', () => ({ action: action() }));
    expect(errorOf(await asker.answer('purge')).code).toBe('declined');
    expect(runs.size).toBe(0);
    await asker.start('purge');
    await entered('purge');
  });

  it('waits in place for its answers, and keeps a question open after a bad one', async () => {
    const id = await ada.start('interview');
    const { inputRequests } = await ada.until(id, { inputRequests: { size: {}, sure: {} } });
    expect(inputRequests.size.params.requestedSchema.required).toEqual(['pages']);
    await expect(ada.update(id, { sure: { action: 'maybe' } })).rejects.toThrow('"sure" is not');
    await expect(
      ada.update(id, { size: { action: 'accept', content: { pages: 10 } } }),
    ).rejects.toThrow('pages must be <= 9');

    await ada.update(id, { sure: { action: 'decline' }, other: { action: 'accept' } });
    expect(Object.keys((await ada.get(id)).inputRequests)).toEqual(['size']);
    await ada.update(id, {
      size: { action: 'accept', content: { pages: 3 } },
      sure: { action: 'accept' },
    });
    expect(resultOf((await ada.ended(id)).result)).toEqual([3, 'decline']);
  });

  it('does not wait for a client that cannot ask', async () => {
    const mute = await connectWithTasks(server.url, {}, {});
    const { result } = await mute.ended(await mute.start('interview'));
    expect(errorOf(result)).toMatchObject({ status: 428, code: 'cannot_ask' });
  });

  it('aborts its signal and its questions when it is cancelled, and stays cancelled', async () => {
    const id = await ada.start('build', { name: 'a' });
    const { context, finish } = await entered('a');
    const asked = context.ask({ message: 'Go on?' }).catch((error) => error.status);
    await ada.until(id, { status: 'input_required' });
    await ada.cancel(id);
    expect([context.signal.aborted, await asked]).toEqual([true, 499]);
    finish('late');
    expect(await ada.get(id)).toMatchObject({
      status: 'cancelled',
      statusMessage: expect.stringContaining('outcome is unknown'),
    });
  });

  it('keeps its result when it is cancelled too late', async () => {
    const id = await ada.start('quick');
    const ended = await ada.ended(id);
    await ada.cancel(id);
    expect((await ada.get(id)).result).toEqual(ended.result);
  });

  it("ends at the tool's own timeout", async () => {
    const { result } = await ada.ended(await ada.start('slow'));
    expect(errorOf(result).code).toBe('timeout');
  });

  it('is unknown to others, and checks visibility and scopes on each request', async () => {
    const id = await ada.start('build', { name: 'a' });
    const as = (headers: Record<string, string>) => connectWithTasks(server.url, headers);
    for (const [other, refusal] of [
      [await as({ 'x-user': 'bob' }), /Task not found/],
      [await as({ 'x-tools': 'quick' }), /Task not found/],
      [await as({ 'x-scopes': 'other' }), /scope/i],
    ] as const) {
      await expect(other.get(id)).rejects.toThrow(refusal);
      await expect(other.update(id, {})).rejects.toThrow(refusal);
      await expect(other.cancel(id)).rejects.toThrow(refusal);
    }
    for (const forged of [id.replace('build', 'quick'), 'build', `${id}x`])
      await expect(ada.get(forged)).rejects.toThrow('Task not found');

    authorizer.named.length = 0;
    expect((await ada.get(id)).status).toBe('working');
    expect(authorizer.named).toEqual(['build']);
  });
});
