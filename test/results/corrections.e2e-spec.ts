import { Readable } from 'node:stream';
import {
  Body,
  Controller,
  Get,
  HttpException,
  Post,
  Query,
  Req,
  Res,
  StreamableFile,
} from '@nestjs/common';
import {
  defineResource,
  defineTool,
  getMcpCall,
  McpCtx,
  McpResult,
  McpTool,
} from 'nestjs-mcp-controllers';
import { checkHttpParity, createMcpTestClient } from 'nestjs-mcp-controllers/testing';
import { eras, errorOf, startApp, textOf } from '../support/app.js';
import { call, rpc, send } from '../support/raw.js';

const BIG_ID = '{"id":9007199254740993}';
const rows = Array.from({ length: 100 }, (_, id) => ({ id, text: 'x'.repeat(20) }));
let isDrifting = false;

@Controller()
class FilesController {
  @Get('small')
  @McpTool({ name: 'small' })
  small() {
    return { a: [1, 'two  words'] };
  }
  @Get('rows')
  @McpTool({ name: 'rows' })
  rows(@Req() req: object) {
    return { rows, total: isDrifting && getMcpCall(req) ? 0 : 100 };
  }
  @Get('file')
  @McpTool({ name: 'file' })
  file(@Query('hex') hex: string, @Query('type') type?: string, @Query('as') disposition?: string) {
    return new StreamableFile(Buffer.from(hex, 'hex'), { type, disposition });
  }
  @Get('blob')
  @McpTool({ name: 'blob' })
  blob(@Query('chunks') count: string) {
    const chunks = Array.from({ length: Number(count) }, () => Buffer.alloc(1000));
    return new StreamableFile(Readable.from(chunks));
  }
  @Post('blob')
  @McpTool({ name: 'make_blob' })
  makeBlob() {
    return new StreamableFile(Buffer.alloc(20_000));
  }
  @Post('fail')
  @McpTool({ name: 'fail' })
  fail(@Body() body: object) {
    throw new HttpException(body, 409);
  }
  @Get('plain')
  @McpTool({ name: 'plain' })
  plain(@Res() response: any) {
    response.type('json').send(BIG_ID);
  }
  @Get('talking')
  @McpTool({ name: 'talking' })
  talking(@Res() response: any, @McpCtx() _context: unknown) {
    this.plain(response);
  }
}

type Server = Awaited<ReturnType<typeof startApp>>;
let plain: Server;
let budgeted: Server;
const run = async ({ url }: Server, name: string, args?: object) =>
  (await send(url, { body: call(name, args) })).json.result;
const hex = (text: string) => Buffer.from(text).toString('hex');

beforeAll(async () => {
  const bytes = Buffer.alloc(4000);
  const mcp = {
    limits: { maxResultBytes: 8000, maxBinaryBytes: 10_000 },
    tools: [defineTool({ name: 'image', execute: () => McpResult.image(bytes, 'image/png') })],
    resources: [defineResource({ name: 'blob', uri: 'app://blob', read: () => ({ blob: bytes }) })],
  };
  const spec = { controllers: [FilesController], setup: (app) => app.set('json spaces', 2) };
  plain = await startApp({ ...spec, mcp });
  budgeted = await startApp({ ...spec, mcp: { ...mcp, resultBudget: 1000 } });
});

it('drops indentation, with a budget only', async () => {
  expect(textOf(await run(budgeted, 'small'))).toBe('{"a":[1,"two  words"]}');
  expect(textOf(await run(plain, 'small'))).toContain('\n  ');
});

describe('a download', () => {
  it.each([
    ['attachment; filename="Q1; notes.md"', 'Q1; notes.md'],
    ['attachment;filename=../EXPORT.CSV', 'EXPORT.CSV'],
    [`attachment; filename="?.txt"; filename*=UTF-8''%E2%82%AC.txt`, '€.txt'],
  ])('is text with its name for %s', async (as, name) => {
    const args = { hex: hex('# Grüße'), as };
    for (const client of [budgeted, plain]) {
      expect((await run(client, 'file', args)).content).toEqual([
        { type: 'text', text: '# Grüße' },
        { type: 'text', text: `The file is named "${name}".` },
      ]);
    }
  });

  it.each(['binary/octet-stream', 'application/force-download'])('is text as %s', async (type) => {
    const args = { hex: hex('Hello'), type, as: 'attachment; filename=talk.srt' };
    expect(textOf(await run(budgeted, 'file', args))).toBe('Hello');
  });

  it.each([
    ['a b.zip', '504b'],
    ['latin.csv', 'e9ff'],
  ])('stays bytes, with its name, for %s', async (name, bytes) => {
    const args = { hex: bytes, as: `attachment; filename="${name}"` };
    expect((await run(budgeted, 'file', args)).content[0].resource).toEqual({
      uri: `mcp-result://file/${encodeURIComponent(name)}`,
      mimeType: 'application/octet-stream',
      blob: Buffer.from(bytes, 'hex').toString('base64'),
    });
  });

  it('is bytes with their type in a charset that Node lacks', async () => {
    const type = 'text/csv; charset=cp850';
    expect((await run(plain, 'file', { hex: '81', type })).content).toMatchObject([
      { resource: { mimeType: type, blob: 'gQ==' } },
    ]);
    const known = { hex: 'fc', type: 'text/csv; charset=latin1' };
    expect(textOf(await run(plain, 'file', known))).toBe('ü');
  });
});

it.each([
  [{ errors: [{ type: 'taken', message: 'Name is taken' }, { msg: 'No' }] }, 'Name is taken; No'],
  [{ message: 'Conflict', errors: ['Name is taken'] }, 'Name is taken'],
  [{ errors: [{ title: 'Conflict', detail: 'Name is taken' }] }, 'Name is taken'],
  [{ errors: { name: ['is taken'], title: 'is missing' } }, 'name: is taken; title: is missing'],
  [{ error: 'Conflict', message: [{ message: 'Name is taken' }] }, 'Name is taken'],
  [{ path: '/', response: { message: ['Too long'], error: 'Conflict' } }, 'Too long'],
  [{ success: false, errorMessage: 'Name is taken' }, 'Name is taken'],
  [{ errors: { formErrors: [], fieldErrors: { name: ['is taken'] } } }, 'name: is taken'],
  [{ message: [{ children: [{ constraints: { min: 'Too low' } }] }] }, 'min: Too low'],
  [{ message: 'Not now', errors: ['Name is taken'] }, 'Not now'],
  [{ errors: [{ id: 1 }] }, 'Conflict'],
])('reads the reason from %j', async (body, message) => {
  expect(errorOf(await run(plain, 'fail', body)).message).toBe(message);
});

it('redacts plural and numbered secrets, and the URLs of services', async () => {
  const secrets = {
    tokens: { access: 'a' },
    resetTokens: ['a'],
    accessToken1: 'a',
    API_KEY_2: 'a',
    REDIS_URL: 'redis://cache',
    mongoUri: 'mongodb://db',
    target: 'https://user:a@example.com/',
  };
  const harmless = { maxTokens: 4096, avatarUrl: 'https://example.com/@ada:1', line1: 'a' };
  expect(errorOf(await run(plain, 'fail', { ...secrets, ...harmless })).details).toEqual({
    ...Object.fromEntries(Object.keys(secrets).map((key) => [key, '[REDACTED]'])),
    ...harmless,
  });
});

it('lets an oversized read be repeated, but not a write', async () => {
  expect(errorOf(await run(plain, 'blob', { chunks: 11 })).message).toMatch(/may be repeated\.$/);
  expect(errorOf(await run(plain, 'make_blob')).message).toMatch(/do not repeat it\.$/);
});

it.each([
  ['routes', (id: number) => call('blob', { chunks: 4 }, id)],
  ['standalone tools', (id: number) => call('image', {}, id)],
  ['resources', (id: number) => rpc('resources/read', { uri: 'app://blob' }, id)],
])("has one cap for the results of a batch's %s", async (_, message) => {
  const { json } = await send(plain.url, { body: [1, 2, 3, 4, 5].map(message) });
  const refused = json.filter((one) => JSON.stringify(one).includes('together over 10000 bytes'));
  expect([json.length, refused.length]).toEqual([5, 3]);
});

it("keeps a number's digits in the text, and in structured content where Node can", async () => {
  const [direct, bySdk] = await Promise.all(
    ['plain', 'talking'].map((name) => send(plain.url, { body: call(name) })),
  );
  expect([direct, bySdk].map(({ json }) => textOf(json.result))).toEqual([BIG_ID, BIG_ID]);
  expect(direct.text).toContain(`"result":${BIG_ID}`);
  expect(bySdk.text.includes(`"result":${BIG_ID}`)).toBe('rawJSON' in JSON);
});

describe('the test helpers', () => {
  it.each(eras)('give a %s client objects that pass toStrictEqual', async (era) => {
    const client = createMcpTestClient(plain.app, { era });
    const { structuredContent } = await client.callTool('small');
    expect(structuredContent).toStrictEqual({ result: { a: [1, 'two  words'] } });
    // Later releases of jest overlook an object of another realm.
    expect(Object.getPrototypeOf(structuredContent)).toBe(Object.prototype);
    await client.close();
  });

  it('hold what a budget keeps against the HTTP answer', async () => {
    const file = (args: Record<string, string>) => ({
      tool: 'file',
      arguments: args,
      request: { url: `/file?${new URLSearchParams(args)}` },
    });
    const cases = [
      { tool: 'rows', request: { url: '/rows' } },
      file({ hex: hex('a line\n'.repeat(300)), type: 'text/plain' }),
      file({ hex: hex('# Notes'), as: 'attachment; filename=a.md' }),
      file({ hex: '504b', as: 'attachment; filename=a.zip' }),
      file({ hex: '81', type: 'text/csv; charset=cp850' }),
    ];
    await checkHttpParity(budgeted.app, cases);
    isDrifting = true;
    await expect(checkHttpParity(budgeted.app, cases)).rejects.toMatchObject({
      differences: [{ at: 'body.total', tool: 0, http: 100 }],
    });
  });
});
