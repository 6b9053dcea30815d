// No inner call gets round anything: each rule is tried through each kind of job.
import {
  Body,
  Controller,
  Get,
  Injectable,
  Param,
  Put,
  Query,
  StreamableFile,
  UseGuards,
} from '@nestjs/common';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { McpAuthorizer, McpEvents, McpLoginService, McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { startLogin } from '../login/support.js';
import { PASSWORD } from '../login/tracker.js';
import { bearer, eventually } from '../production/support.js';
import { connect, errorOf, resultOf, textOf } from '../support/app.js';
import { FormBrowser } from '../support/form-browser.js';
import { jobsOf, startJobs, type Jobs } from './support.js';

let reads: any[] = [];
let writes: any[] = [];
let decide: (context: any) => any;
const rules = { omit: ['admin'], fixed: { tenant: 'acme' }, hide: ['internal'] };
const shared = { admin: z.string().optional(), tenant: z.string() };
const query = z.object({ page: z.number().optional(), ...shared });

@Controller('memos')
class MemosController {
  @Get()
  @McpTool({ name: 'list', query, scopes: ['notes:read'], ...rules })
  list(@Query() { page = 1, ...rest }: any) {
    reads.push(rest);
    const items = [
      { id: Number(page), text: 'old', internal: 'INTERNAL', password: 'hunter2hunter2' },
    ];
    return {
      items,
      total: 3,
      links: { next: page < 3 ? `/memos?page=${Number(page) + 1}&tenant=other&admin=1` : null },
    };
  }

  @Get('export')
  @McpTool({ name: 'export', query, scopes: ['notes:read'], resultBudget: 1000, ...rules })
  export(@Query() rest: any) {
    reads.push(rest);
    const rows = Array.from({ length: 100 }, (_, id) => ({
      id,
      internal: 'INTERNAL',
      password: 'hunter2hunter2',
    }));
    return new StreamableFile(Buffer.from(JSON.stringify(rows)), {
      type: 'application/json',
      disposition: 'attachment; filename="memos.json"',
    });
  }

  @Put(':id')
  @McpTool({
    name: 'save',
    body: z.object({ text: z.string(), ...shared }),
    scopes: ['notes:write'],
    ...rules,
  })
  save(@Param('id') id: string, @Body() body: any) {
    writes.push(body);
    return { id, internal: 'INTERNAL', password: 'hunter2hunter2' };
  }

  @Put(':id/archive')
  @McpTool({ name: 'archive', confirm: true })
  archive(@Param('id') id: string) {
    writes.push(id);
  }
}

@Injectable()
class Authorizer extends McpAuthorizer {
  authorize(context: any) {
    return decide(context);
  }
}

const everything = { subject: 'ada', scopes: ['notes:read', 'notes:write'] };
const replace = [{ old: 'old', new: 'new' }];
/** Each job, with the tool that it calls and the arguments that it is given. */
const JOBS: [name: string, tool: string, run: (jobs: Jobs, args?: object) => Promise<any>][] = [
  ['all', 'list', (jobs, args) => jobs.all('list', args)],
  [
    'each',
    'save',
    (jobs, args) =>
      jobs.write('save', { text: 'x' }, { each: [{ id: 1 }, { id: 2, ...args }, { id: 3 }] }),
  ],
  [
    "edit's read",
    'list',
    (jobs, args) =>
      jobs.write(
        'save',
        { id: 1 },
        {
          edit: {
            argument: 'text',
            from: { name: 'list', arguments: args, at: 'items.0.text' },
            replace,
          },
        },
      ),
  ],
  [
    "edit's write",
    'save',
    (jobs, args) =>
      jobs.write(
        'save',
        { id: 1, ...args },
        { edit: { argument: 'text', from: { name: 'list', at: 'items.0.text' }, replace } },
      ),
  ],
  [
    "a script's call",
    'list',
    (jobs, args) => jobs.script(`return call('list', ${JSON.stringify(args ?? {})})`),
  ],
  [
    "a script's all",
    'list',
    (jobs, args) => jobs.script(`return all('list', ${JSON.stringify(args ?? {})})`),
  ],
  ['a download', 'export', (jobs, args) => jobs.read('export', args)],
];

/** A refusal of the request is an exception in the client, and that of an inner call a tool error. */
const refusalOf = (attempt: Promise<unknown>) =>
  attempt.then((result) => errorOf(result).message, String);
const start = (mcp = {}) =>
  startJobs({ controllers: [MemosController], mcp: { authorizer: Authorizer, ...mcp } });

beforeEach(() => ((reads = []), (writes = []), (decide = () => everything)));

describe('an inner call', () => {
  let site: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => void ((decide = () => everything), (site = await start())));

  describe.each(JOBS)('of %s', (_, tool, run) => {
    it.each<[string, typeof decide, RegExp]>([
      [
        'a hidden tool',
        () => ({
          ...everything,
          tools: ['list', 'save', 'export'].filter((name) => name !== tool),
        }),
        /not found/,
      ],
      [
        'a missing scope',
        () => ({ ...everything, scopes: [tool === 'save' ? 'notes:read' : 'notes:write'] }),
        /scope/i,
      ],
      [
        'an authorizer that refuses the tool',
        (context) => context.tool !== tool && everything,
        /unauthorized/i,
      ],
    ])('is refused for %s', async (_, decision, reason) => {
      decide = decision;
      expect(await refusalOf(run(site))).toMatch(reason);
      expect([reads, writes]).toEqual([[], []]);
    });

    it.each(['admin', 'tenant'])('cannot send %s', async (name) => {
      expect(await refusalOf(run(site, { [name]: 'other' }))).toContain(name);
      expect(writes).toEqual([]);
    });

    it('sends what is fixed, shows nothing hidden, and is an event', async () => {
      const events: string[] = [];
      const stopListening = site.app
        .get(McpEvents)
        .on('mcp.tool.complete', (event) => events.push(event.tool));
      const result = await run(site);
      expect(result.isError).toBeUndefined();
      const link = result.content.find(({ type }: any) => type === 'resource_link');
      const shown =
        JSON.stringify(result) + (tool === 'export' ? await (await fetch(link.uri)).text() : '');
      expect(shown).not.toMatch(/INTERNAL|hunter2/);
      const calls = [...reads, ...writes];
      expect(calls.map(({ tenant, admin }) => [tenant, admin])).toEqual(
        calls.map(() => ['acme', undefined]),
      );
      await eventually(() =>
        expect([events.length, events.includes(tool)]).toEqual([calls.length, true]),
      );
      stopListening();
    });
  });

  it('never writes where a job only reads', async () => {
    const args = JSON.stringify({ id: 1, text: 'x' });
    for (const attempt of [
      site.all('save', { id: 1 }),
      site.script(`return call('save', ${args})`),
      site.script(`return all('save', ${args})`),
    ])
      expect(await refusalOf(attempt)).toMatch(/not read-only/);
    expect(writes).toEqual([]);
  });

  it('tells a hidden tool from an unknown one in no way', async () => {
    decide = () => ({ ...everything, tools: ['list'] });
    for (const helper of ['call', 'all']) {
      const [hidden, unknown] = await Promise.all(
        ['save', 'zzzz'].map((name) => site.script(`return ${helper}('${name}')`)),
      );
      expect(textOf(hidden).replaceAll('save', 'zzzz')).toBe(textOf(unknown));
    }
  });

  it('stops as soon as the authorizer changes its mind', async () => {
    decide = () => writes.length < 2 && everything;
    expect(errorOf(await JOBS[1][2](site)).details).toMatchObject({
      done: 2,
      failed: { error: { status: 401 } },
    });
  });

  it.each(JOBS.slice(0, -1))('of %s counts against the rate limit', async (_, __, run) => {
    let user = 0;
    decide = ({ tool }) => ({ ...everything, subject: tool ? 'ada' : `user ${user++}` });
    const limited = await start({ rateLimit: { limit: 1, windowMs: 600_000 } });
    expect(errorOf(await run(limited))).toMatchObject({
      status: 429,
      headers: { 'retry-after': expect.any(String) },
    });
    expect(reads.length + writes.length).toBeLessThanOrEqual(1);
  });

  it('waits for the real throttler', async () => {
    @Controller()
    class SlowController {
      @Get('slow')
      @UseGuards(ThrottlerGuard)
      @McpTool({ name: 'slow' })
      list(@Query('page') page: number) {
        return { items: [{ id: page }], total: 3 };
      }
    }
    const throttled = await startJobs({
      imports: [ThrottlerModule.forRoot([{ name: 'short', limit: 2, ttl: 1000 }])],
      controllers: [SlowController],
    });
    expect(resultOf(await throttled.all('slow'))).toHaveLength(3);
  });
});

describe('with the login', () => {
  let site: Awaited<ReturnType<typeof startLogin>>;
  beforeAll(
    async () =>
      void (site = await startLogin({
        controllers: [MemosController],
        mcp: { search: true, scripts: true },
      })),
  );
  const agentWith = async (params: object) =>
    jobsOf(await connect(site.url, { headers: bearer((await site.signIn(params)).access_token) }));

  it.each(JOBS)('lets a read-only agent do %s only if that reads', async (name, _, run) => {
    const attempt = run(await agentWith({ scope: 'notes:read' }));
    if (name.startsWith('e')) expect(await refusalOf(attempt)).toMatch(/scope/i);
    else expect((await attempt).isError).toBeUndefined();
    expect(writes).toEqual([]);
  });

  it('has one link approve one whole list, once', async () => {
    const agent = await agentWith({});
    const archive = (...ids: string[]) =>
      agent.write('archive', {}, { each: ids.map((id) => ({ id })) });
    const { url } = errorOf(await archive('4', '9')).details;
    const browser = new FormBrowser(site.origin);
    const page = await browser.submit(await browser.open(url), {
      username: 'ada',
      password: PASSWORD,
    });
    expect(page.text).toMatch(/2 calls of archive[^]*"4"[^]*"9"/);
    await browser.submit(page, { decision: 'approve' });

    for (const other of [archive('4', '9', '1'), archive('4'), agent.write('archive', { id: '4' })])
      expect(errorOf(await other).code).toBe('approval_required');
    expect(resultOf(await archive('4', '9')).done).toBe(2);
    expect([errorOf(await archive('4', '9')).code, writes]).toEqual([
      'approval_required',
      ['4', '9'],
    ]);
  });

  it("ends an agent's download URLs when it is revoked", async () => {
    const { content }: any = await (await agentWith({})).read('export');
    const statusOf = async () => (await fetch(content[1].uri)).status;
    expect(await statusOf()).toBe(200);
    await site.app.get(McpLoginService).revoke('ada');
    expect(await statusOf()).toBe(404);
  });
});
