import { BadRequestException, Body, Controller, Get, Header, Post, Query } from '@nestjs/common';
import { defineTool, McpCtx, McpResult, McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { adapters } from '../support/adapters.js';
import { eras, errorOf, resultOf, startApp, textOf } from '../support/app.js';
import { call, send } from '../support/raw.js';

const items = Array.from({ length: 1000 }, (_, id) => ({
  id,
  name: id === 737 ? 'Crème brûlée' : `Dish number ${id}`,
  price: id + 0.5,
}));
const page = { items, total: 1000, cursor: 'next' };
const csv = `id,name\n${items.map(({ id, name }) => `${id},${name}\n`).join('')}`;
const Dish = z.object({ id: z.number(), name: z.string() });
const Page = z.object({ items: z.array(Dish), total: z.number() });

@Controller()
class MenuController {
  @Get('dishes')
  @McpTool({ name: 'dishes' })
  dishes(@Query('menu') menu?: string) {
    return menu === 'lunch' ? page : { ...page, items: items.slice(0, 2) };
  }
  @Get('all')
  @McpTool({ name: 'all' })
  all() {
    return page;
  }
  @Get('talking')
  @McpTool({ name: 'talking' })
  talking(@McpCtx() _context: unknown) {
    return page;
  }
  @Get('typed')
  @McpTool({ name: 'typed', output: Page })
  typed() {
    return page;
  }
  @Get('strict')
  @McpTool({ name: 'strict', output: z.array(Dish).min(500) })
  strict() {
    return items;
  }
  @Get('whole')
  @McpTool({ name: 'whole', resultBudget: false })
  whole() {
    return page;
  }
  @Get('small')
  @McpTool({ name: 'small', resultBudget: 500 })
  small() {
    return page;
  }
  @Get('view')
  @McpTool({ name: 'view', meta: { ui: { visibility: ['app'] } } })
  view() {
    return page;
  }
  @Get('csv')
  @Header('content-type', 'text/csv')
  @McpTool({ name: 'csv' })
  csv() {
    return csv;
  }
  @Post('import')
  @McpTool({ name: 'import' })
  import() {
    return page;
  }
  @Post('menu')
  @McpTool({ name: 'upload', consumes: 'application/pdf', resultBudget: 200 })
  upload(@Body() _file: Buffer) {}
  @Post('fail')
  @McpTool({ name: 'fail' })
  fail() {
    throw new BadRequestException(items.map(({ name }) => `${name} is sold out`));
  }
}
const image = McpResult.image(Buffer.alloc(30_000), 'image/png');
const tools = [
  defineTool({ name: 'image', readOnlyHint: true, execute: () => image }),
  defineTool({ name: 'save', input: z.object({ value: z.string() }), execute: () => {} }),
  defineTool({ name: 'texts', execute: () => McpResult.content(csv, image, csv) }),
  defineTool({ name: 'mixed', execute: () => McpResult.structured(page, csv, image) }),
  defineTool({ name: 'logged', execute: () => McpResult.structured({ id: 1 }, csv) }),
];

const lengthOf = ({ content }: any): number =>
  content.reduce((sum, { text = '' }) => sum + text.length, 0);
const noticeOf = ({ content }: any): string => content.at(-1).text;

describe.each([
  [adapters[0], eras[0]],
  [adapters[1], eras[1]],
])('resultBudget %#', (adapter, era) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let run: (name: string, args?: any) => Promise<any>;
  beforeAll(async () => {
    const mcp = { resultBudget: true, tools };
    server = await startApp({ adapter, controllers: [MenuController], mcp });
    const client = await server.connect({ era });
    // From now on, the client holds each result against its tool's output schema.
    await client.listTools();
    run = (name, args) => client.callTool({ name, arguments: args });
  });

  async function pagesOf(name: string, args?: object) {
    const pages = [await run(name, args)];
    while (pages.at(-1).structuredContent.next && pages.length < 20)
      pages.push(await run('call_read_tool', pages.at(-1).structuredContent.next));
    for (const one of pages) expect(lengthOf(one)).toBeLessThanOrEqual(10_000);
    return pages;
  }

  it('leaves a short result as it is', async () => {
    const { content, structuredContent } = await run('dishes');
    expect(content).toHaveLength(1);
    expect(Object.keys(structuredContent)).toEqual(['result']);
  });

  it.each([
    ['dishes', { menu: 'lunch' }],
    ['talking', {}],
    ['typed', {}],
  ])('gives every element of %s once, by way of `next`', async (name, args) => {
    const pages = await pagesOf(name, args);
    const [first] = pages;
    expect(lengthOf(first)).toBeGreaterThan(9000);
    expect(JSON.parse(textOf(first))).toEqual(resultOf(first));
    expect(resultOf(first)).toMatchObject({ total: 1000, cursor: 'next' });
    expect(first.structuredContent.notice).toBe(noticeOf(first));
    expect(noticeOf(first)).toContain(JSON.stringify(first.structuredContent.next));
    expect(pages.flatMap((one) => resultOf(one).items)).toEqual(items);
  });

  it('pages a table by whole rows', async () => {
    const texts = (await pagesOf('csv')).map(textOf);
    expect(texts.map((text) => text.at(-1))).toEqual(['\n', '\n', '\n']);
    expect(texts.join('')).toBe(csv);
  });

  it('refuses a cut text as an argument', async () => {
    const beside = (await run('logged')).content[1].text;
    expect(errorOf(await run('save', { value: beside })).message).toContain('cut short');
  });

  it('finds one record', async () => {
    const selection = { find: 'CREME BRULEE', fields: ['items.id'] };
    const { content } = await run('call_read_tool', { name: 'all', ...selection });
    expect(content).toEqual([
      { type: 'text', text: '{"items":[{"id":737}]}' },
      { type: 'text', text: `The route's answer also says: total 1000, cursor "next".` },
    ]);
  });

  it('withholds a result that `output` does not allow to be shorter', async () => {
    expect(errorOf(await run('strict'))).toMatchObject({
      code: 'result_too_large',
      message: expect.stringContaining('call_read_tool'),
    });
    expect(resultOf(await run('call_read_tool', { name: 'strict' }))[0]).toEqual(items[0]);
  });

  it('tells the agent not to repeat a write', async () => {
    const result = await run('import');
    expect(noticeOf(result)).toMatch(
      /items shows \d+ of 1000.*did run, so do not repeat it\. The whole result \(\d+ bytes\) is at \S+ for 600 s, and needs no credentials\.$/,
    );
    expect(noticeOf(result)).not.toContain('call_read_tool');
    expect(result.structuredContent.next).toBeUndefined();
    expect((await run('logged')).structuredContent).toEqual({
      result: { id: 1 },
      notice: expect.stringMatching(
        /^The text is cut\. The action did run, so do not repeat it\. The whole result \(\d+ bytes\) is at /,
      ),
    });
  });

  it('shortens an error', async () => {
    const result = await run('fail');
    expect(lengthOf(result)).toBeLessThanOrEqual(10_000);
    expect(errorOf(result)).toMatchObject({ status: 400, details: { statusCode: 400 } });
    expect(noticeOf(result)).toMatch(/^Shortened to fit: error\./);
  });

  it('never cuts the URL that a file must be sent to', async () => {
    const [{ url }] = errorOf(await run('upload', { body: { name: 'a.pdf' } })).details.uploads;
    expect((await fetch(url, { method: 'PUT', body: 'PDF' })).ok).toBe(true);
  });

  it("follows a tool's own option, and leaves an app view's tool whole", async () => {
    expect(lengthOf(await run('small'))).toBeLessThanOrEqual(500);
    expect(resultOf(await run('whole'))).toEqual(page);
    expect(resultOf(await run('view'))).toEqual(page);
    const rest = await run('call_read_tool', { name: 'whole', offset: 1 });
    expect(resultOf(rest).items).toHaveLength(999);
    expect(server.logs.warn.join()).not.toContain('resultBudget');
  });

  it('counts every text of a result, and no bytes', async () => {
    expect((await run('image')).content).toHaveLength(1);
    const selected = await run('call_read_tool', { name: 'image', find: 'x' });
    expect(noticeOf(selected)).toContain('given whole');
    for (const name of ['texts', 'mixed']) {
      const result = await run(name);
      expect(lengthOf(result)).toBeLessThanOrEqual(10_000);
      expect(result.content.find(({ type }) => type === 'image').data).toHaveLength(40_000);
      expect(noticeOf(result)).toContain('Shortened');
    }
  });

  it('says what is there when a selection misses', async () => {
    const read = (selection: object) => run('call_read_tool', { name: 'all', ...selection });
    expect(errorOf(await read({ at: 'dishes' })).message).toContain('items, total, cursor');
    expect(errorOf(await read({ offset: 1000 })).message).toContain('1000 elements');
    expect(noticeOf(await read({ find: 'soup' }))).toContain('fields id, name, price');
  });

  it('answers alike on the direct path and through the SDK', async () => {
    const direct = (await send(server.url, { body: call('all') })).json;
    const [bySdk] = (await send(server.url, { body: [call('all')] })).json;
    expect(direct.result.structuredContent.next).toMatchObject({ name: 'all' });
    expect(JSON.stringify(direct)).toBe(JSON.stringify(bySdk));
  });
});

describe('without resultBudget', () => {
  it('keeps results and the list as they are, and warns once of a long result', async () => {
    @Controller()
    class PlainController {
      @Get()
      @McpTool({ name: 'all' })
      all(@Query('length') length: string) {
        return 'x'.repeat(Number(length));
      }
    }
    const { connect, logs } = await startApp({ controllers: [PlainController] });
    const client = await connect();
    const warnings = () => logs.warn.filter((line) => line.includes('resultBudget'));
    const run = (length: number) => client.callTool({ name: 'all', arguments: { length } });

    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['all']);
    await run(40_000);
    expect(warnings()).toEqual([]);
    expect(lengthOf(await run(40_001))).toBe(40_001);
    await run(50_000);
    expect(warnings()).toEqual([expect.stringContaining('PlainController.all')]);
    await expect(
      client.callTool({ name: 'call_read_tool', arguments: { name: 'all' } }),
    ).rejects.toThrow('Tool call_read_tool not found');
  });

  it.each([[0], [199], [1000.5], ['1000']])(
    'refuses %j as the option',
    async (resultBudget: any) => {
      await expect(startApp({ mcp: { tools, resultBudget } })).rejects.toThrow(/resultBudget.*200/);
    },
  );
});
