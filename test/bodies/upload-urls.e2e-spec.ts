import { request as httpRequest } from 'node:http';
import { BadRequestException, Body, Controller, Post, Query } from '@nestjs/common';
import { McpCtx, McpTool, type McpContext } from 'nestjs-mcp-controllers';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { Redis } from 'ioredis';
import { createRedis, describeWithRedis } from '../production/children.js';
import { eventually } from '../production/support.js';
import { adapters, express, fastify } from '../support/adapters.js';
import { MemoryStore } from '../../src/store/memory.store.js';
import { errorOf, resultOf, startApp, type AppSpec } from '../support/app.js';
import { askForUpload, ByName, bytesOf, formOf, hashOf, put } from './support.js';

const MAX = 1000;
const TTL_MS = 600_000;
const bytes = bytesOf(MAX);
const consumes = 'application/octet-stream';

async function start(adapter: AppSpec['adapter'] & { name: string }, mcp = {}) {
  const stored: string[] = [];
  const paths: string[] = [];

  @Controller()
  class BlobsController {
    @Post('blobs')
    @McpTool({ name: 'save', consumes })
    save(@Body() body: Buffer, @Query('refuse') refuse?: string) {
      if (refuse) throw new BadRequestException();
      stored.push(hashOf(body));
      return [hashOf(body)];
    }

    @Post('careful')
    @McpTool({ name: 'careful', consumes, confirm: true })
    async careful(@Body() body: Buffer, @McpCtx() context: McpContext) {
      await context.ask({ message: 'Really?' });
      return this.save(body);
    }
  }

  const started = await startApp({
    adapter,
    controllers: [BlobsController],
    mcp: { authorizer: ByName, limits: { maxBinaryBytes: MAX }, ...mcp },
    setup(app) {
      const note = (request: any, _response: unknown, next: () => void) => {
        paths.push(request.url);
        next();
      };
      if (adapter.name !== 'fastify') return app.use(note).useBodyParser('raw');
      const instance = app.getHttpAdapter().getInstance().addHook('onRequest', note);
      instance.addContentTypeParser(
        consumes,
        { parseAs: 'buffer' },
        async (_: unknown, body: Buffer) => body,
      );
    },
  });

  async function as(user: string) {
    const client = await started.connect({
      headers: { 'x-user': user },
      capabilities: { elicitation: {} },
    });
    return {
      client,
      ask: (tool = 'save') => askForUpload(client, tool, { body: { name: 'a.bin', data: null } }),
      use: (upload: string, args = {}, name = 'save'): Promise<any> =>
        client.callTool({ name, arguments: { body: { name: 'a.bin', upload }, ...args } }),
    };
  }
  return { ...started, stored, paths, as };
}

const later = (ms: number) => {
  const now = Date.now.bind(Date);
  jest.spyOn(Date, 'now').mockImplementation(() => now() + ms);
};
afterEach(() => jest.restoreAllMocks());

const statusOf = async (...args: Parameters<typeof put>) => (await put(...args)).status;
const codeOf = async (result: Promise<unknown>) => errorOf(await result).code;
const chunked = (content: Uint8Array) => new Blob([content as BlobPart]).stream();

describe.each(adapters)('an upload URL on $name', (adapter) => {
  let app: Awaited<ReturnType<typeof start>>;
  let ada: Awaited<ReturnType<typeof app.as>>;
  beforeAll(async () => {
    app = await start(adapter);
    ada = await app.as('ada');
  });
  beforeEach(() => void (app.stored.length = app.paths.length = 0));

  it("takes one file with no credentials, ahead of the app's middleware, for one success", async () => {
    const { name, url, upload } = await ada.ask();
    expect([name, url]).toEqual(['a.bin', expect.stringContaining(`${app.url}/uploads/`)]);
    expect(await codeOf(ada.use(upload))).toBe('upload_not_found');

    const answers = await Promise.all([put(url, bytes), put(url, bytes)]);
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 409]);
    expect(await statusOf(url, 'other bytes')).toBe(409);
    expect(app.paths.filter((path) => path !== '/mcp')).toEqual([]);

    const results = await Promise.all([ada.use(upload), ada.use(upload)]);
    expect(results.filter((result) => !result.isError)).toHaveLength(1);
    expect(await codeOf(ada.use(upload))).toBe('upload_not_found');
    expect(await statusOf(url, bytes)).toBe(409);
    expect(app.stored).toEqual([hashOf(bytes)]);
  });

  it('refuses a URL that is altered or has expired, and what is no plain PUT', async () => {
    const { url, upload } = await ada.ask();
    const start = url.lastIndexOf('/') + 1;
    for (let at = start; at < url.length; at += 6) {
      const altered = url.slice(0, at) + (url[at] === 'A' ? 'B' : 'A') + url.slice(at + 1);
      expect(await statusOf(altered, bytes)).toBe(403);
    }
    expect(await statusOf(url.slice(0, -1), bytes)).toBe(403);
    expect(await statusOf(url, bytes, { method: 'POST' })).toBe(405);
    expect(await statusOf(url, formOf(['file', new File(['a'], 'a')]))).toBe(415);
    expect(await statusOf(url, bytes, { headers: { 'content-encoding': 'gzip' } })).toBe(415);
    later(TTL_MS);
    expect(await statusOf(url, bytes)).toBe(410);
    expect(await codeOf(ada.use(upload))).toBe('upload_not_found');
    expect(app.stored).toEqual([]);
  });

  it('keeps nothing of too much or of a broken upload, and then takes a file that fits', async () => {
    const { url, upload } = await ada.ask();
    expect(await statusOf(url, bytesOf(MAX + 1))).toBe(413);
    expect(await statusOf(url, chunked(bytesOf(200_000)))).toBe(413);

    const broken = httpRequest(url, {
      method: 'PUT',
      headers: { 'content-length': MAX, expect: '100-continue' },
    });
    await new Promise((resolve) => broken.on('continue', resolve).on('error', () => {}));
    await new Promise((resolve) => broken.write('half', resolve));
    expect(await statusOf(url, bytes)).toBe(409);
    broken.destroy();
    expect(await codeOf(ada.use(upload))).toBe('upload_not_found');
    expect(app.stored).toEqual([]);

    await eventually(async () => expect(await statusOf(url, chunked(bytes))).toBe(200));
    expect(resultOf(await ada.use(upload))).toEqual([hashOf(bytes)]);
  });

  it('serves no other caller or tool, and survives their tries and a 4xx', async () => {
    const { url, upload } = await ada.ask();
    await put(url, bytes);
    expect(await codeOf((await app.as('eve')).use(upload))).toBe('upload_not_found');
    expect(await codeOf(ada.use(upload, {}, 'careful'))).toBe('upload_not_found');
    expect(errorOf(await ada.use(upload, { refuse: 'yes' })).status).toBe(400);
    expect(app.stored).toEqual([]);
    expect(resultOf(await ada.use(upload))).toEqual([hashOf(bytes)]);
  });
});

describe('an uploaded file', () => {
  it.each(['modern', 'legacy'] as const)(
    'survives `confirm` and ask() with a %s client',
    async (era) => {
      const app = await start(express, { sessions: true });
      const client = await app.connect({ era, capabilities: { elicitation: {} } });
      const questions: string[] = [];
      client.setRequestHandler('elicitation/create', ({ params }) => {
        questions.push(params.message);
        return { action: 'accept', content: {} };
      });
      const { url, upload } = await askForUpload(client, 'careful', { body: { name: 'a.bin' } });
      expect(questions).toEqual([]);
      await put(url, bytes);
      const result = await client.callTool({
        name: 'careful',
        arguments: { body: { name: 'a.bin', upload } },
      });
      expect(resultOf(result)).toEqual([hashOf(bytes)]);
      expect(questions).toEqual([expect.stringContaining(`"size":${MAX}`), 'Really?']);
    },
  );

  it("gives way to its owner's sixth, and to a newcomer when its owner holds most", async () => {
    const app = await start(express);
    const fill = async (user: string, files: number) => {
      const caller = await app.as(user);
      const sent = [];
      for (let count = 0; count < files; count++) {
        const { url, upload } = await caller.ask();
        sent.push({ status: await statusOf(url, bytes), use: () => caller.use(upload) });
      }
      return sent;
    };
    const statuses = async (...args: Parameters<typeof fill>) =>
      (await fill(...args)).map((one) => one.status);

    const own = await fill('ada', 6);
    expect(own.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200, 200]);
    expect(await codeOf(own[0].use())).toBe('upload_not_found');
    for (const user of 'bcde') expect(await statuses(user, 5)).not.toContain(503);
    const [newcomer] = await fill('f', 1);
    resultOf(await newcomer.use());
    expect(await codeOf(own[1].use())).toBe('upload_not_found');
    resultOf(await own[2].use());

    later(3 * TTL_MS);
    expect(await codeOf(own[3].use())).toBe('upload_not_found');
  });

  it('can be sent again after the store has failed in the middle', async () => {
    const store = new MemoryStore();
    const ada = await (await start(express, { store })).as('ada');
    const { url, upload } = await ada.ask();
    const set = store.records.set.bind(store.records);
    store.records.set = async (...args) => {
      await set(...args);
      if (args[2].length > MAX) throw new Error('The answer was lost.');
    };
    expect(await statusOf(url, bytes)).toBe(503);
    store.records.set = set;
    expect(await statusOf(url, bytes)).toBe(200);
    expect(resultOf(await ada.use(upload))).toEqual([hashOf(bytes)]);
  });

  it('has its URL under `publicUrl`', async () => {
    const app = await start(express, { publicUrl: 'https://api.example.com/v1/mcp' });
    const { url } = await (await app.as('ada')).ask();
    expect(url).toMatch(/^https:\/\/api\.example\.com\/v1\/mcp\/uploads\/[\w-]+$/);
  });
});

describeWithRedis('two replicas and one Redis', () => {
  it('serve a call on one with a file sent to the other, which Redis cannot read', async () => {
    const redis = await createRedis();
    await redis.start();
    const reader = new Redis(redis.url).on('error', () => {});
    const stores = [1, 2].map(() => createRedisStore(redis.url, { timeoutMs: 5000 }));
    const confirmation = { secret: 's'.repeat(32) };
    const [a, b] = await Promise.all(
      [express, fastify].map((adapter, index) =>
        start(adapter, { confirmation, store: stores[index] }),
      ),
    );
    try {
      const [onA, onB] = [await a.as('ada'), await b.as('ada')];
      const { url, upload } = await onA.ask();
      const text = 'plain words '.repeat(20);
      expect(await statusOf(url.replace(a.origin, b.origin), text)).toBe(200);
      expect(await statusOf(url, 'other bytes')).toBe(409);
      const dumps = await Promise.all(
        (await reader.keys('*')).map((key) => reader.dumpBuffer(key)),
      );
      expect(Buffer.concat(dumps).length).toBeGreaterThan(text.length);
      expect(Buffer.concat(dumps).includes('plain words')).toBe(false);

      expect(resultOf(await onA.use(upload))).toEqual([hashOf(text)]);
      expect(await codeOf(onB.use(upload))).toBe('upload_not_found');

      const next = await onA.ask();
      await redis.stop();
      const [status, code] = await Promise.all([
        statusOf(next.url, text),
        codeOf(onB.use(next.upload)),
      ]);
      expect([status, code]).toEqual([503, 'upload_unavailable']);
      expect([a.stored, b.stored]).toEqual([[hashOf(text)], []]);
    } finally {
      await Promise.all([a.close(), b.close()]);
      reader.disconnect();
    }
  });
});
