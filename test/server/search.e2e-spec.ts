import {
  Body,
  Controller,
  Delete,
  Get,
  Injectable,
  Param,
  Post,
  SetMetadata,
  UseGuards,
  type ExecutionContext,
} from '@nestjs/common';
import {
  defineTool,
  McpCtx,
  McpEvents,
  McpTool,
  routeTools,
  type McpContext,
} from 'nestjs-mcp-controllers';
import { checkHostRules } from '../../src/schema/host-rules.js';
import { eras, errorOf, resultOf, startApp, textOf } from '../support/app.js';
import { call, rpc, send } from '../support/raw.js';
import { confirmation, connectWithTasks } from '../tasks/support.js';

const ran: string[] = [];
const named: unknown[] = [];

@Injectable()
class AdminGuard {
  canActivate(context: ExecutionContext) {
    const isForAdmins = Reflect.getMetadata('admin', context.getHandler());
    return !isForAdmins || context.switchToHttp().getRequest().headers.authorization === 'admin';
  }
}
const Admin = () => SetMetadata('admin', true);

@Controller('invoices')
@UseGuards(AdminGuard)
class InvoicesController {
  @Get() @McpTool({ name: 'list_invoices', description: 'Lists the invoices.' }) list() {
    return [{ id: 1, total: 5 }];
  }
  @Post()
  @Admin()
  @McpTool({ name: 'create_invoice' })
  async create(@Body('total') total: number, @McpCtx() context: McpContext) {
    await context.progress(1);
    return { id: 2, total };
  }
  @Post('remind') @Admin() @McpTool({ name: 'send_reminders' }) remind() {
    return 'Sent.';
  }
  @Delete(':id')
  @Admin()
  @McpTool({ name: 'void_invoice', confirm: true })
  void(@Param('id') id: string) {
    ran.push(`void ${id}`);
    return { id };
  }
  @Post('close') @Admin() @McpTool({ name: 'close_books', scopes: ['books'] }) close() {}
  @Get('payroll')
  @Admin()
  @McpTool({ name: 'list_salaries', description: 'Not invoices.', tags: ['payroll'] })
  salaries() {}
}

const plainTool = (name: string, more = {}) =>
  defineTool({ name, readOnlyHint: true, execute: () => name, ...more });

const authorizer = {
  authorize({ request, tool, tools }: any) {
    if (tool) named.push(tool);
    const subject = request.headers.authorization;
    const listed = tools.map(({ name }: any) => name);
    return {
      subject,
      tools: listed.filter((name: string) => subject === 'admin' || name !== 'staff_news'),
    };
  },
};

let server: Awaited<ReturnType<typeof startApp>>;
beforeAll(async () => {
  server = await startApp({
    controllers: [InvoicesController],
    mcp: {
      authorizer,
      visibilityGuards: [AdminGuard],
      search: { pinned: ['whoami', 'staff_news', 'list_salaries'], synonyms: [['wage', 'salary']] },
      tools: [
        plainTool('whoami'),
        plainTool('staff_news'),
        plainTool('chart', { meta: { ui: { resourceUri: 'ui://chart' } } }),
        plainTool('old_chart', { meta: { 'ui/resourceUri': 'ui://chart' } }),
        plainTool('refresh_widget', { readOnlyHint: false, meta: { ui: { visibility: ['app'] } } }),
      ],
    },
  });
});

const namesOf = (tools: { name: string }[]) => tools.map(({ name }) => name);

async function as(authorization: string, era: any = 'modern') {
  const capabilities = { elicitation: {} };
  const client = await server.connect({ era, headers: { authorization }, capabilities });
  const through = (name: string) => (args: object, options?: object) =>
    client.callTool({ name, arguments: { ...args } }, options) as Promise<any>;
  const [search, read, write] = ['search_tools', 'call_read_tool', 'call_write_tool'].map(through);
  return { client, search, read, write };
}

describe.each(eras)('for a %s client', (era) => {
  it('lists the pinned tools, those with an app view, and the built-in ones', async () => {
    const { tools } = await (await as('admin', era)).client.listTools();
    expect(namesOf(tools)).toEqual([
      'chart',
      'list_salaries',
      'old_chart',
      'staff_news',
      'whoami',
      'search_tools',
      'call_read_tool',
      'call_write_tool',
    ]);
    expect(tools.slice(-3).map(({ annotations }) => annotations)).toMatchObject([
      { readOnlyHint: true },
      { readOnlyHint: true },
      { readOnlyHint: false, destructiveHint: true },
    ]);
    expect(tools.at(-3)!.description).toContain('10 tools cover: invoices, chart, payroll,');
    expect(tools.flatMap(({ inputSchema }) => checkHostRules(inputSchema as any, 'input'))).toEqual(
      [],
    );
  });

  it('leaves no trace of a hidden tool, nor call_write_tool for a caller who cannot write', async () => {
    const { client, search } = await as('user', era);
    const { tools } = await client.listTools();
    expect(namesOf(tools)).toEqual([
      'chart',
      'old_chart',
      'whoami',
      'search_tools',
      'call_read_tool',
    ]);
    const results = [];
    for (const query of [
      'invoices',
      'salaries',
      'staff news',
      'refresh_widget',
      'wages',
      'void_invoice',
    ]) {
      results.push(await search({ query }));
    }
    expect(results.map((result) => namesOf(resultOf(result)))).toEqual([
      ['list_invoices'],
      [],
      [],
      [],
      [],
      ['list_invoices'],
    ]);
    expect(results[1].structuredContent.notice).toContain('4 tools cover: chart, invoices,');
    expect(JSON.stringify([tools, results])).not.toMatch(
      /payroll|salar|staff|widget|call_write|void|create_/,
    );
  });

  it('finds a tool with the one that looks up its id, and calls both', async () => {
    const { client, search, read, write } = await as('admin', era);
    const found = await search({ query: 'void', limit: 2 });
    expect(resultOf(found)).toEqual([
      {
        name: 'void_invoice',
        description: expect.any(String),
        inputSchema: expect.objectContaining({ required: ['id'] }),
        readOnlyHint: false,
      },
      expect.objectContaining({ name: 'list_invoices', readOnlyHint: true }),
    ]);
    expect(found.structuredContent.notice).toBe(
      'More tools: close_books, create_invoice, send_reminders. Search for a name to get its schema.',
    );
    expect(resultOf(await search({ query: 'invoices' }))).toHaveLength(3);
    expect(namesOf(resultOf(await search({ query: 'wages' })))).toEqual(['list_salaries']);
    expect(resultOf(await read({ name: 'list_invoices', fields: ['id'] }))).toEqual([{ id: 1 }]);
    expect(resultOf(await client.callTool({ name: 'list_invoices' }))).toHaveLength(1);

    const onprogress = jest.fn();
    const args = { name: 'create_invoice', arguments: { total: 7 }, fields: ['total'] };
    expect(resultOf(await write(args, { onprogress }))).toEqual({ total: 7 });
    expect(onprogress).toHaveBeenCalledTimes(1);
  });
});

it("asks for approval, and gives the authorizer and the event the named tool's name", async () => {
  const { client, write } = await as('admin');
  const [questions, events] = [[] as string[], [] as string[]];
  const answers = ['decline', 'accept'];
  client.setRequestHandler('elicitation/create', ({ params }) => {
    questions.push(params.message);
    return { action: answers.shift() as any, content: {} };
  });
  const stop = server.app.get(McpEvents).on('mcp.tool.complete', ({ tool }) => events.push(tool));
  named.length = 0;

  const args = { name: 'void_invoice', arguments: { id: '4' } };
  expect(errorOf(await write(args)).code).toBe('declined');
  expect(ran).toEqual([]);
  expect(resultOf(await write(args))).toEqual({ id: '4' });
  await new Promise(setImmediate);
  stop();
  expect(ran).toEqual(['void 4']);
  expect(questions).toEqual(Array(2).fill('Run void_invoice with {"id":"4"}?'));
  expect(events).toEqual(['void_invoice', 'void_invoice']);
  expect(new Set(named)).toEqual(new Set(['void_invoice']));
});

it('answers 403 for a missing scope, unless the tool is hidden', async () => {
  const body = call('call_write_tool', { name: 'close_books' });
  const refused = await send(server.url, { body, headers: { authorization: 'admin' } });
  expect([refused.status, refused.headers['www-authenticate']]).toEqual([
    403,
    expect.stringContaining('scope="books"'),
  ]);
  const hidden = await send(server.url, { body, headers: { authorization: 'user' } });
  expect(hidden.json.error.message).toContain('Tool close_books not found');
});

it('does not report a write as failed for `fields` that its result cannot have', async () => {
  const result = await (await as('admin')).write({ name: 'send_reminders', fields: ['id'] });
  expect([result.isError, textOf(result)]).toEqual([undefined, 'Sent.']);
});

it('suggests the nearest visible names for a wrong one', async () => {
  const [admin, user] = [await as('admin'), await as('user')];
  const messageOf = (call: Promise<unknown>) => call.then(String, ({ message }) => message);
  for (const name of ['listInvoice', 'invoices_list', 'list_invioces']) {
    expect(await messageOf(user.read({ name }))).toMatch(
      /not found\. Did you mean list_invoices\? .*search_tools/,
    );
  }
  expect(await messageOf(admin.write({ name: 'void_invoices' }))).toMatch(/mean void_invoice, /);
  expect(await messageOf(admin.read({ name: 'list_salary' }))).toContain('list_salaries');
  expect(await messageOf(user.read({ name: 'list_salary' }))).not.toContain('list_salaries');
  expect(await messageOf(admin.write({ name: 'refresh_widget' }))).toMatch(
    /not found\. Use search_tools/,
  );
});

it.each([
  ['read', { name: 'create_invoice' }, 'Use call_write_tool'],
  ['read', { name: 'search_tools' }, 'is a built-in tool'],
  ['write', { name: 'call_read_tool' }, 'is a built-in tool'],
  ['write', { name: 'create_invoice', total: 1 }, 'own arguments go in "arguments"'],
  ['search', {}, '"query" is required'],
  ['search', { query: 'x'.repeat(1_001) }, 'at most 1000 characters'],
  ['search', { query: 'x', limit: 0 }, '1 or more'],
] as const)('refuses a %s with bad arguments (%#)', async (tool, args, message) => {
  expect(errorOf(await (await as('admin'))[tool](args)).message).toContain(message);
});

it.each([
  rpc('tools/list'),
  call('search_tools', { query: 'invoice' }),
  call('search_tools', { query: 'zebra' }),
  call('search_tools', {}),
])('answers alike on the direct path and, in a batch, through the SDK (%#)', async (body) => {
  const headers = { authorization: 'admin' };
  const { json } = await send(server.url, { body, headers });
  expect(json.result).toBeDefined();
  expect([(await send(server.url, { body: [body], headers })).json].flat()).toEqual([json]);
});

it.each([
  ['void_invoice', ['void_invoice']],
  [' `void_invoice` ', ['void_invoice']],
  ['void_invoice, close_books', ['void_invoice', 'close_books']],
])('gives for the query %j only the tools that it names', async (query, names) => {
  const result = await (await as('admin')).search({ query });
  expect([namesOf(resultOf(result)), result.structuredContent.notice]).toEqual([names, undefined]);
});

it('gives long hits by name only, unless `limit` asks for them', async () => {
  const tools = Array.from({ length: 60 }, (_, at) =>
    plainTool(`report_${at}`, { description: 'A report. '.repeat(80) }),
  );
  const client = await (await startApp({ mcp: { tools, search: true } })).connect();
  const search = async (more = {}) => {
    const call = { name: 'search_tools', arguments: { query: 'report', ...more } };
    const { result, notice }: any = (await client.callTool(call)).structuredContent;
    return [result.length, notice.match(/report_\d+/g).length];
  };
  expect([await search(), await search({ limit: 25 })]).toEqual([
    [2, 40],
    [25, 35],
  ]);
});

it("finds a tool by its method's name, also where two controllers share a class name", async () => {
  const controllers = ['shop', 'admin'].map((prefix) => {
    @Controller(prefix)
    class OrdersController {
      @Post(':id') reconcile() {}
    }
    return OrdersController;
  });
  @Controller('ledger')
  class LedgerController {
    @Post() @McpTool({ name: 'books', title: 'Books' }) amortise() {}
  }
  const { connect } = await startApp({
    controllers: [...controllers, LedgerController],
    mcp: { tools: [routeTools({ from: controllers })], search: { pinned: ['post_shop_by_id'] } },
  });
  const client = await connect();
  const search = async (query: string) =>
    namesOf(resultOf(await client.callTool({ name: 'search_tools', arguments: { query } })));
  expect(await search('reconcile')).toEqual(['post_admin_by_id', 'post_shop_by_id']);
  expect(await search('amortise')).toEqual(['books']);
  expect((await client.listTools()).tools[0].title).toBe('Reconcile orders');
});

it('reads a search as models send it', async () => {
  const { search } = await as('admin');
  const clean = resultOf(await search({ query: 'new invoice', limit: 1 }));
  expect(resultOf(await search({ query: ['new', 'invoice'], limit: '1' }))).toEqual(clean);
  expect(resultOf(await search({ query: 'invoices', limit: 100 }))).toHaveLength(6);
});

it('runs a task through call_write_tool, which stays in view of a visibility guard', async () => {
  @Controller()
  @UseGuards(AdminGuard)
  class ExportsController {
    @Post() @Admin() @McpTool({ name: 'export', task: 'required' }) export() {
      return { id: 1, rows: 9 };
    }
  }
  const { url } = await startApp({
    controllers: [ExportsController],
    mcp: { authorizer, visibilityGuards: [AdminGuard], search: true, confirmation },
  });
  const admin = await connectWithTasks(url, { authorization: 'admin' });
  const id = await admin.start('call_write_tool', { name: 'export', fields: ['rows'] });
  expect(resultOf((await admin.ended(id)).result)).toEqual({ rows: 9 });
});

it('keeps the list short, and the hits whole and within resultBudget', async () => {
  const tools = Array.from({ length: 300 }, (_, at) =>
    plainTool(`report_${at}`, {
      description: 'A report. '.repeat(50),
      tags: [`area-number-${at}`],
      readOnlyHint: at > 0,
    }),
  );
  const { connect, logs } = await startApp({ mcp: { tools, search: true, resultBudget: 2_000 } });
  const client = await connect();
  const listed = JSON.stringify((await client.listTools()).tools);
  expect(listed.length).toBeLessThan(5_500);
  expect(listed).toMatch(/and \d+ more areas/);
  expect(logs.warn).toEqual([]);

  const result: any = await client.callTool({
    name: 'search_tools',
    arguments: { query: 'report' },
  });
  expect(resultOf(result).map(({ description }: any) => description.length)).toEqual([
    500, 500, 500,
  ]);
  expect(result.structuredContent.notice).toMatch(/^More tools: report_\d+, /);
  expect(result.content.map(({ text }: any) => text).join('').length).toBeLessThanOrEqual(2_000);
});

it.each([
  [{ search: { pinned: ['whoam'] } }, /`search.pinned` names "whoam", which is not a tool/],
  [{ search: { pins: [] } }, /pins/],
  ...[['trade', 'activity'], [['trade']], [['trade', ' ']], { trade: 'activity' }].map(
    (synonyms): [object, RegExp] => [
      { search: { synonyms } },
      /`search.synonyms` must be a list, each item a list of two or more words/,
    ],
  ),
  [{ search: true, tools: [plainTool('search_tools')] }, /search_tools.*`search`/s],
  [{ search: true, tools: [plainTool('call_write_tool')] }, /call_write_tool.*`search`/s],
])('stops the boot for %j', async (mcp: any, message) => {
  await expect(startApp({ mcp: { tools: [plainTool('whoami')], ...mcp } })).rejects.toThrow(
    message,
  );
});
