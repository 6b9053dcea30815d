import { randomBytes } from 'node:crypto';
import { Controller, Get, Param, Post, StreamableFile } from '@nestjs/common';
import { McpTool } from 'nestjs-mcp-controllers';
import { createPostgresStore } from 'nestjs-mcp-controllers/postgres';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import { Pool } from 'pg';
import { getProcessMemory } from '../../src/quota/process-memory.js';
import { MemoryStore } from '../../src/store/memory.store.js';
import { createRedis, describeWithRedis } from '../production/children.js';
import { eventually } from '../production/support.js';
import { createPostgres, describeWithPostgres } from '../stores/postgres-server.js';
import { adapters, nestMajor } from '../support/adapters.js';
import { errorOf, resultOf, textOf } from '../support/app.js';
import { noticeOf, rowsUpTo, startJobs } from './support.js';

const csv = (rows: number) =>
  Buffer.from(
    `\ufeffid,name\n${rowsUpTo(rows)
      .map(({ id }) => `${id},Zoë ${id}\n`)
      .join('')}`,
  );
const FILES: Record<string, [type: string, bytes: Buffer]> = {
  'report.pdf': ['application/pdf', randomBytes(300_000)],
  'Bericht für 東京.pdf': ['application/pdf', randomBytes(30_000)],
  'tiny.pdf': ['application/pdf', randomBytes(100)],
  'chart.png': ['image/png', randomBytes(50_000)],
  'users.csv': ['text/csv', csv(5000)],
  'huge.csv': ['text/csv', csv(300_000)],
  'page.html': ['text/html', Buffer.from('<script>alert(1)</script>'.repeat(1000))],
};

@Controller('files')
class FilesController {
  @Get(':name')
  @McpTool({ name: 'get_file' })
  get(@Param('name') name: string) {
    const [type, bytes] = FILES[name];
    const disposition = `attachment; filename*=UTF-8''${encodeURIComponent(name)}`;
    return new StreamableFile(bytes, { type, disposition });
  }

  @Post(':name')
  @McpTool({ name: 'render' })
  render(@Param('name') name: string) {
    return this.get(name);
  }

  @Post()
  @McpTool({ name: 'create_all' })
  create() {
    return rowsUpTo(5000);
  }
}

const start = (mcp = {}, adapter?: any) =>
  startJobs({ adapter, controllers: [FilesController], mcp: { resultBudget: true, ...mcp } });
type Site = Awaited<ReturnType<typeof start>>;
const getFile = (site: Site, name: string): Promise<any> => site.read('get_file', { name });
const linkOf = (result: any) => result.content.find(({ type }: any) => type === 'resource_link');
const hasBytesOf = async (url: string, name: string) =>
  FILES[name][1].equals(Buffer.from(await (await fetch(url)).arrayBuffer()));

describe.each(adapters)('a download on $name', (adapter) => {
  let site: Site;
  beforeAll(async () => void (site = await start({}, adapter)));

  it('gives a large file as a link, in place of its bytes', async () => {
    const result = await getFile(site, 'report.pdf');
    const link = linkOf(result);
    expect(link).toMatchObject({ name: 'report.pdf', mimeType: 'application/pdf', size: 300_000 });
    expect([
      noticeOf(result).includes(link.uri),
      JSON.stringify(result.content).length < 600,
    ]).toEqual([true, true]);
    for (let time = 0; time < 2; time++)
      expect(await hasBytesOf(link.uri, 'report.pdf')).toBe(true);
    await eventually(() => expect(getProcessMemory().buffers.used).toBe(0));
  });

  it('leaves a small file and a picture in the result', async () => {
    expect((await getFile(site, 'tiny.pdf')).content[0].type).toBe('resource');
    expect((await getFile(site, 'chart.png')).content[0].type).toBe('image');
  });

  it.each(['users.csv', 'huge.csv'])(
    'keeps the first part of %s and next beside the link',
    async (name) => {
      const result = await getFile(site, name);
      expect(textOf(result)).toMatch(/^id,name\n1,Zoë 1\n/);
      expect(textOf(result).length + noticeOf(result).length).toBeLessThanOrEqual(
        name === 'huge.csv' ? 700 : 10_000,
      );
      expect(noticeOf(result)).toContain(linkOf(result).uri);
      expect(await hasBytesOf(linkOf(result).uri, name)).toBe(true);

      const more = await site.client.callTool({
        name: 'call_read_tool',
        arguments: result.structuredContent.next,
      });
      expect([
        linkOf(more),
        FILES[name][1]
          .toString()
          .includes((textOf(result) + textOf(more)).replaceAll('…[CUT]', '')),
      ]).toEqual([undefined, true]);
    },
  );

  it("links to the whole of a write's shortened result", async () => {
    const result = await site.write('create_all');
    expect(resultOf(result).length).toBeLessThan(5000);
    expect(await (await fetch(linkOf(result).uri)).json()).toEqual(rowsUpTo(5000));
  });

  it('serves only GET of the exact URL, as an attachment that cannot run', async () => {
    const { uri } = linkOf(await getFile(site, 'page.html'));
    expect(Object.fromEntries((await fetch(uri, { method: 'HEAD' })).headers)).toMatchObject({
      'content-disposition': expect.stringMatching(/^attachment; filename="?page.html/),
      'content-length': '25000',
      'content-security-policy': expect.stringContaining('sandbox'),
      'x-content-type-options': 'nosniff',
    });
    expect((await fetch(uri, { method: 'DELETE' })).status).toBe(405);
    expect((await fetch(uri.slice(0, -1) + (uri.endsWith('A') ? 'B' : 'A'))).status).toBe(404);
  });

  it('is compared by its bytes in checkHttpParity', async () => {
    const cases = ['report.pdf', 'users.csv'].map((name) => ({
      tool: 'get_file',
      arguments: { name },
      request: { url: `/files/${name}` },
    }));
    await expect(checkHttpParity(site.app, cases)).resolves.toBeUndefined();
  });
});

describe('a download', () => {
  it('keeps a name in any script', async () => {
    const name = 'Bericht für 東京.pdf';
    const link = linkOf(await getFile(await start(), name));
    const disposition = (await fetch(link.uri)).headers.get('content-disposition');
    expect([link.name, disposition]).toEqual([name, expect.stringContaining(encodeURI(name))]);
  });

  it.each([10_000, 200])(
    'is only a URL for a client of 2025-03-26, under a budget of %i',
    async (resultBudget) => {
      // Such a client sends no MCP-Protocol-Version, and refuses a result with a resource_link.
      const response = await fetch((await start({ resultBudget })).url, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
        },
        body: JSON.stringify({
          jsonrpc: '2.0',
          id: 1,
          method: 'tools/call',
          params: { name: 'call_write_tool', arguments: { name: 'create_all' } },
        }),
      });
      const text = await response.text();
      expect(text).not.toContain('resource_link');
      const url = /http:[^\s"]+/.exec(text)![0];
      expect(await (await fetch(url)).json()).toEqual(rowsUpTo(5000));
    },
  );

  it('keeps the files of each, and says so where it cannot', async () => {
    const site = await start();
    const render = (...names: string[]): Promise<any> =>
      site.write('render', {}, { each: names.map((name) => ({ name })) });
    const { content } = await render('tiny.pdf', 'report.pdf');
    expect(content[1].resource.blob).toBe(FILES['tiny.pdf'][1].toString('base64'));
    expect([content[2].name, await hasBytesOf(content[2].uri, 'report.pdf')]).toEqual([
      'report.pdf',
      true,
    ]);
    expect(noticeOf(await render('tiny.pdf', 'none'))).toMatch(/Element 0: .* is left out/);
  });

  it('expires', async () => {
    const { uri } = linkOf(
      await getFile(await start({ confirmation: { ttlMs: 300 } }), 'report.pdf'),
    );
    await eventually(async () => {
      const response = await fetch(uri);
      // An unread body would keep its socket open, and with it Jest's worker.
      await response.arrayBuffer();
      expect(response.status).toBe(404);
    });
  });

  it("gives way to its caller's newer ones, and stays within maxBinaryBytes", async () => {
    const site = await start({ limits: { maxBinaryBytes: 300_000 } });
    const links = [];
    for (let time = 0; time < 6; time++) links.push(linkOf(await getFile(site, 'report.pdf')).uri);
    expect([(await fetch(links[0])).status, await hasBytesOf(links[1], 'report.pdf')]).toEqual([
      404,
      true,
    ]);
    expect(errorOf(await getFile(site, 'huge.csv')).message).toContain('maxBinaryBytes');
  });

  it('is not offered with no budget, or when the store fails', async () => {
    const store = new MemoryStore();
    store.records.set = () => Promise.reject(new Error('The disk is full.'));
    for (const site of [await start({ resultBudget: false }), await start({ store })]) {
      expect((await getFile(site, 'report.pdf')).content[0].resource.blob).toHaveLength(400_000);
      expect(errorOf(await getFile(site, 'huge.csv')).message).toContain('maxResultBytes');
    }
  });
});

async function expectAcrossReplicas(createStore: () => any) {
  const [first, second] = [
    await start({ store: createStore() }),
    await start({ store: createStore() }),
  ];
  const { uri } = await eventually(
    async () =>
      linkOf(await getFile(first, 'huge.csv')) ?? Promise.reject(new Error('No link yet.')),
  );
  expect(await hasBytesOf(uri.replace(first.origin, second.origin), 'huge.csv')).toBe(true);
  await Promise.all([first.close(), second.close()]);
}

// The stores do not depend on the version of Nest.
if (nestMajor === 12) {
  describeWithRedis('on Redis', () => {
    it('another replica serves the URL', async () => {
      const redis = await createRedis();
      await redis.start();
      await expectAcrossReplicas(() => createRedisStore(redis.url, { timeoutMs: 20_000 }));
    });
  });

  describeWithPostgres('on PostgreSQL', () => {
    it('another replica serves the URL', async () => {
      const postgres = await createPostgres();
      await postgres.start();
      const pool = new Pool({ connectionString: postgres.url });
      await expectAcrossReplicas(() => createPostgresStore(pool, { timeoutMs: 20_000 }));
      await pool.end();
    });
  });
}
