import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { clientOf, failureOf, scriptedServer, textOf, unrulyServer, until } from './support.js';

const maxMessageBytes = 20_000;
const TOO_LARGE = 'a message of more than 20000 bytes (`maxMessageBytes`)';
const EVENTS = { 'content-type': 'text/event-stream' };
const JSON_TYPE = { 'content-type': 'application/json' };

/** Writes `piece` until the client hangs up, or 200 MB have gone. */
function flood(response: ServerResponse, piece: string) {
  const chunk = piece.repeat(Math.ceil(50_000 / piece.length));
  Readable.from(Array(4_000).fill(chunk)).pipe(response);
}

describe('an endless answer', () => {
  it.each([
    ['JSON', 200, JSON_TYPE, 'x'],
    ['one line of an event', 200, EVENTS, 'x'],
    ['the lines of one event', 200, EVENTS, 'data: x\r\n'],
    ['an error page that claims to be events', 500, EVENTS, 'data: x\n\n'],
    ['a 202 that claims to be events', 202, EVENTS, 'data: x\n\n'],
  ])('as %s fails that call alone, and is hung up on', async (_, status, headers, piece) => {
    const server = await scriptedServer(({ params, response }) => {
      if (params?.name === 'endless') flood(response.writeHead(status, headers), piece);
    });
    const client = clientOf({ url: server.url, maxMessageBytes });
    const error = await failureOf(client.callTool('endless'));
    expect(error).toMatchObject({ reason: 'failed', message: expect.stringContaining(TOO_LARGE) });
    const [{ response }] = server.all('tools/call');
    await until(() => response.destroyed);
    expect(response.writableEnded).toBe(false);

    await client.ping();
    expect(server.all('initialize')).toHaveLength(1);
  });

  it('is cut at 64 MiB by default', async () => {
    const server = await scriptedServer(({ method, response }) => {
      if (method === 'tools/call') flood(response.writeHead(200, JSON_TYPE), 'x');
    });
    const error = await failureOf(clientOf({ url: server.url }).callTool('endless'));
    expect(error.message).toContain('more than 67108864 bytes');
  });

  it('on a resumed stream ends the connection, and the next call connects afresh', async () => {
    const server = await scriptedServer(({ method, request, response }) => {
      if (method === 'tools/call')
        response.writeHead(200, EVENTS).end('retry: 0\nid: 1\ndata:\n\n');
      if (request.headers['last-event-id']) flood(response.writeHead(200, EVENTS), 'x');
    });
    const client = clientOf({ url: server.url, maxMessageBytes });
    const error = await failureOf(client.callTool('endless'));
    expect(error.reason).toBe('disconnected');
    expect(error.message).toContain(TOO_LARGE);
    await client.ping();
    expect(server.all('initialize')).toHaveLength(2);
  });

  it('on stdio ends the connection', async () => {
    const client = clientOf({ ...unrulyServer().options, maxMessageBytes });
    expect((await failureOf(client.callTool('flood'))).message).toContain(TOO_LARGE);
  });
});

it.each(['\n', '\r\n', '\r'])('limits each event, not their sum (%j)', async (newline) => {
  const server = await scriptedServer(({ method, response }) => {
    if (method !== 'tools/call') return;
    const result = { content: [{ type: 'text', text: 'done' }] };
    const answer = JSON.stringify({ jsonrpc: '2.0', id: sentId, result });
    const events = `: still working${newline}${newline}`.repeat(5_000);
    response.writeHead(200, EVENTS).end(`${events}data: ${answer}\n\n`);
  });
  let sentId: unknown;
  const client = clientOf({
    url: server.url,
    maxMessageBytes,
    fetch(url, init) {
      sentId = JSON.parse((init?.body as string) ?? '{}').id ?? sentId;
      return fetch(url, init);
    },
  });
  expect(textOf(await client.callTool('slow'))).toBe('done');
});

it('fails a list whose pages pass the limit together', async () => {
  const server = await scriptedServer(({ method, params, answer }) => {
    const prompts = [{ name: 'x'.repeat(6_000) }];
    if (method === 'prompts/list') answer({ prompts, nextCursor: `${params?.cursor}+` });
  });
  const error = await failureOf(clientOf({ url: server.url, maxMessageBytes }).listPrompts());
  expect(error.message).toContain('a list of more than 20000 bytes');
  expect(server.all('prompts/list')).toHaveLength(4);
});

it('holds a list of skills to that limit too', async () => {
  const server = await scriptedServer(({ method, params, answer }) => {
    const frontmatter = { name: 'a', description: 'A skill', notes: 'x'.repeat(6_000) };
    const skills = [{ uri: 'skill://a/SKILL.md', frontmatter, resources: 'dynamic' }];
    if (method === 'skills/list') answer({ skills, nextCursor: `${params?.cursor}+` });
  });
  const error = await failureOf(clientOf({ url: server.url, maxMessageBytes }).listSkills());
  expect(error.message).toContain('a list of more than 20000 bytes');
  expect(server.all('skills/list')).toHaveLength(4);
});

it.each([
  ['0', 250],
  ['400', 400],
  ['99999999999', 2 ** 31 - 1],
])('reopens a stream with `retry: %s` after %d ms', async (retry, delay) => {
  const timers = jest.spyOn(globalThis, 'setTimeout');
  const server = await scriptedServer(({ method, response }) => {
    if (method === 'GET') response.writeHead(200, EVENTS).end(`retry: ${retry}\n\n`);
  });
  const delays = () =>
    timers.mock.calls.filter(([run]) => run.name === 'reconnect').map(([, ms]) => ms);
  await clientOf({ url: server.url }).ping();
  await until(() => delays().length > 0);
  expect(delays()[0]).toBe(delay);
  timers.mockRestore();
});

describe('a server that sends requests and takes no reply is disconnected', () => {
  it('over HTTP', async () => {
    const server = await scriptedServer(({ method, response }) => {
      if (method === 'POST') return new Promise(() => {});
      const ping = JSON.stringify({ jsonrpc: '2.0', id: 'x'.repeat(5_000), method: 'ping' });
      if (method === 'tools/call')
        response.writeHead(200, EVENTS).write(`data: ${ping}\n\n`.repeat(20));
    });
    const error = await failureOf(
      clientOf({ url: server.url, maxMessageBytes }).callTool('pester'),
    );
    expect(error.message).toContain('does not take the replies');
  });

  it('on stdio', async () => {
    const error = await failureOf(clientOf(unrulyServer().options).callTool('pester'));
    expect(error.message).toContain('does not take the replies');
  });
});
