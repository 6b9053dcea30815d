import {
  Body,
  ConflictException,
  Controller,
  Delete,
  Get,
  Header,
  Headers,
  HttpCode,
  HttpException,
  Injectable,
  Param,
  ParseIntPipe,
  Patch,
  Post,
  Put,
  Req,
  RequestTimeoutException,
  Res,
  UseGuards,
  type ExecutionContext,
} from '@nestjs/common';
import { IsBoolean, IsOptional, IsString } from 'class-validator';
import { defineTool, getMcpCall, McpAuthorizer, McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { eventually } from '../production/support.js';
import { express, fastify } from '../support/adapters.js';
import { eras, errorOf, resultOf } from '../support/app.js';
import { aborted } from '../support/raw.js';
import { jobsOf, noticeOf, rowsUpTo, startJobs } from './support.js';

let ran: unknown[] = [];
let content = '';
let documentJson = '';
let refusals = 0;

/** The clock that a job reads, once `stopClock()` has left it to the test. */
let now = 0;
function stopClock() {
  now = Math.ceil(performance.now());
  jest.spyOn(performance, 'now').mockImplementation(() => now);
}
afterEach(() => jest.restoreAllMocks());

class UserChange {
  @IsBoolean() active!: boolean;
}
class Settings {
  @IsString() motto!: string;
  @IsOptional() @IsString() note?: string;
}
class PageChange {
  @IsString() content!: string;
}

/** Refuses the next calls, with a wait that the header `x-wait` of the route's own rule gives. */
@Injectable()
class Throttle {
  canActivate(context: ExecutionContext) {
    const http = context.switchToHttp();
    const { id } = http.getRequest().params;
    if (id !== '3' || refusals-- <= 0) return true;
    http.getResponse().header('retry-after', refusals > 50 ? '3600' : '0');
    throw new HttpException('Slow down.', 429);
  }
}

@Controller()
class WritesController {
  @Patch('users/:id')
  @McpTool({ name: 'update_user' })
  @UseGuards(Throttle)
  async update(
    @Param('id', ParseIntPipe) id: number,
    @Body() { active }: UserChange,
    @Req() request: any,
    @Res({ passthrough: true }) response: any,
  ) {
    if (id === 409) throw new ConflictException('The last admin stays active.');
    ran.push(id);
    if (id >= 1000) now += id;
    if (id === 499) await aborted(getMcpCall(request)!.signal).then(() => ran.push('aborted'));
    if (id === 504) await new Promise(() => {});
    if (id === 408) throw new RequestTimeoutException();
    if (id === 413) return { log: 'x'.repeat(2 ** 21) };
    if (id === 429)
      throw (response.header('retry-after', '0'), new HttpException('The mailer is busy.', 429));
    return { id, active, name: `User ${id}` };
  }

  @Delete('users/:id')
  @HttpCode(204)
  @McpTool({ name: 'delete_user', confirm: ({ id }) => `Delete user ${id as string}?` })
  remove(@Param('id') id: string) {
    ran.push(id);
  }

  @Post('imports')
  @McpTool({ name: 'import', consumes: 'application/pdf' })
  upload() {}

  @Get('pages/:id')
  @Header('etag', '"v1"')
  @McpTool({ name: 'get_page', resultBudget: 300 })
  page(@Param('id') id: string) {
    return { id, content, views: 3 };
  }

  @Get('pages/:id/text')
  @McpTool({ name: 'get_text' })
  text(@Param('id') _id: string) {
    return content;
  }

  @Put('pages/:id')
  @McpTool({ name: 'update_page', headers: ['If-Match'] })
  updatePage(
    @Param('id') id: string,
    @Body() change: PageChange,
    @Headers('if-match') version?: string,
  ) {
    ran.push([id, version]);
    content = change.content;
  }

  @Put('pages/:id/publish')
  @McpTool({ name: 'publish', confirm: true })
  publish(@Param('id') id: string, @Body() change: PageChange) {
    ran.push(id);
    content = change.content;
  }

  @Get('document')
  @Header('content-type', 'application/json')
  @McpTool({ name: 'get_document' })
  document() {
    return documentJson;
  }

  @Put('document')
  @McpTool({ name: 'save_document', body: z.object({ doc: z.record(z.string(), z.unknown()) }) })
  save(@Body() body: any) {
    ran.push(body.doc);
  }

  @Put('settings')
  @McpTool({ name: 'save_settings', body: Settings, arguments: 'nested' })
  saveSettings(@Body() body: any) {
    ran.push(body);
  }
}

const tools = [
  defineTool({
    name: 'pay',
    input: z.object({ id: z.number(), idempotencyKey: z.string() }),
    execute: ({ id }) => ran.push(id),
  }),
  defineTool({ name: 'work', task: true, execute: () => ran.push('work') }),
  defineTool({
    name: 'rename',
    input: z.object({ id: z.number() }),
    async execute({ id }, context) {
      ran.push(id);
      return id === 2 ? context.ask({ message: 'Really?' }) : id;
    },
  }),
];

describe.each([express, fastify])('on $name', (adapter) => {
  let site: Awaited<ReturnType<typeof startJobs>>;
  const start = (mcp = {}) =>
    startJobs({ adapter, controllers: [WritesController], mcp: { tools, sessions: true, ...mcp } });
  beforeAll(async () => void (site = await start()));
  beforeEach(() => ((ran = []), (refusals = 0)));

  const disable = (ids: unknown[], more = {}, on = site) =>
    on.write('update_user', { active: false }, { each: ids.map((id) => ({ id })), ...more });

  async function withUser(era: (typeof eras)[number], decide: () => string) {
    const questions: string[] = [];
    const client = await site.connect({ era, capabilities: { elicitation: {} } });
    client.setRequestHandler(
      'elicitation/create',
      ({ params }) => (questions.push(params.message), { action: decide(), content: {} }) as any,
    );
    return { questions, ...jobsOf(client) };
  }

  describe('each', () => {
    it('runs the elements in order, each over the shared arguments', async () => {
      const each = [{ id: 4 }, { id: '9', active: true }];
      for (const sent of [each, JSON.stringify(each)]) {
        const result = await site.write(
          'update_user',
          { active: false },
          { each: sent, fields: ['id', 'active'] },
        );
        expect(resultOf(result)).toEqual({
          done: 2,
          results: [
            { id: 4, active: false },
            { id: 9, active: true },
          ],
        });
      }
      expect(ran).toEqual([4, 9, 4, 9]);
    });

    it.each([
      ['no elements', []],
      ['101 elements', rowsUpTo(101)],
      ['bare ids', [1, 2]],
      ['a missing argument', [{ id: 1 }, {}]],
      ['an unknown argument', [{ id: 1 }, { id: 2, activ: true }]],
      ['a value of the wrong type', [{ id: 1 }, { id: 'two' }]],
    ])('runs nothing for %s', async (_, each) => {
      expect(errorOf(await site.write('update_user', { active: false }, { each })).code).toBe(
        'invalid_arguments',
      );
      expect(ran).toEqual([]);
    });

    it('runs nothing if a shared value would be lost, or would make the app skip elements', async () => {
      const each = [{ body: { motto: 'a' } }, { body: { motto: 'b' } }];
      const lost = await site.write('save_settings', { body: { note: 'x' } }, { each });
      expect(errorOf(lost).message).toMatch(/"body.note" would never be sent/);
      const wrapped = await disable([], { each: [{ arguments: { id: 1 } }] });
      expect(errorOf(wrapped).message).toMatch(/each\[0\]: Write the element as/);
      const keyed = await site.write('pay', { idempotencyKey: 'k' }, { each: rowsUpTo(2) });
      expect([errorOf(keyed).message, ran]).toEqual([expect.stringMatching(/its own/), []]);

      const client = await site.connect({ headers: { 'idempotency-key': 'k' } });
      const forwarded = await disable([1, 2], {}, { ...site, ...jobsOf(client) });
      expect([errorOf(forwarded).message, ran]).toEqual([expect.stringMatching(/separate/), []]);

      const own = rowsUpTo(2).map(({ id }) => ({ id, idempotencyKey: `k${id}` }));
      expect(resultOf(await site.write('pay', {}, { each: own })).done).toBe(2);
    });

    it('reports the calls as done when fields names a key that no result has', async () => {
      expect(resultOf(await disable([1, 2], { fields: ['nothing'] })).done).toBe(2);
    });

    it('stops at the first failure, and says what is done and what is left', async () => {
      const error = errorOf(await disable([1, 2, 409, 4, 5]));
      expect(error.message).toBe(
        'Stopped with 2 of 5 done. Do not repeat elements 0 to 1. Not run: elements 3 to 4. Element 2 failed: The last admin stays active.',
      );
      expect(error.details).toMatchObject({
        done: 2,
        failed: { index: 2, error: { status: 409 } },
        notRun: [3, 4],
        results: [{ id: 1 }, { id: 2 }],
      });
      expect(ran).toEqual([1, 2]);
    });

    it.each(eras)('asks a %s client once, about every element', async (era) => {
      let action = 'decline';
      const user = await withUser(era, () => action);
      const each = [{ id: '4' }, { id: '9\n3. Nothing' }];
      expect([errorOf(await user.write('delete_user', {}, { each })).code, ran]).toEqual([
        'declined',
        [],
      ]);
      action = 'accept';
      expect(resultOf(await user.write('delete_user', {}, { each }))).toEqual({
        done: 2,
        results: [null, null],
      });
      const question =
        'Approve 2 calls of delete_user?\n1. Delete user 4?\n2. Delete user 9\n    3. Nothing?';
      expect([user.questions, ran.length]).toEqual([[question, question], 2]);
      expect([errorOf(await site.write('delete_user', {}, { each })).code, ran.length]).toEqual([
        'cannot_ask',
        2,
      ]);
    });

    it("waits out a guard's 429, and gives one that is too long", async () => {
      refusals = 2;
      expect([resultOf(await disable([2, 3, 4])).done, ran]).toEqual([3, [2, 3, 4]]);
      refusals = 100;
      expect(errorOf(await disable([2, 3, 4]))).toMatchObject({
        status: 429,
        headers: { 'retry-after': '3600' },
        details: { done: 1, notRun: [2] },
      });
    });

    it('runs nothing twice', async () => {
      expect(errorOf(await disable([429, 2])).details).toMatchObject({ done: 0, notRun: [1] });
      const user = await withUser('modern', () => 'accept');
      const asked = errorOf(await user.write('rename', {}, { each: rowsUpTo(3) }));
      expect(asked.details).toMatchObject({
        done: 1,
        failed: { index: 1, error: { code: 'cannot_ask' } },
        notRun: [2],
      });
      const upload = errorOf(
        await site.write('import', {}, { each: [{ body: { name: 'a.pdf' } }] }),
      );
      expect(upload.details.failed.error.code).toBe('upload_required');
      expect(errorOf(await site.write('work', {}, { each: [{}] })).message).toMatch(
        /outlasts its call/,
      );
      expect([ran, user.questions]).toEqual([[429, 1, 2], []]);
    });

    /** A job has 54 seconds, of which the authorizer takes `ms` for the second element. */
    function startWithDelay(ms: number) {
      let asked = 0;
      @Injectable()
      class SlowAuthorizer extends McpAuthorizer {
        async authorize({ tool }: any) {
          if (tool === 'update_user' && ++asked === 2) now += ms;
          return { subject: 'ada' };
        }
      }
      stopClock();
      return start({ authorizer: SlowAuthorizer });
    }

    it('says that a call which timed out may have run, and stops when time runs short', async () => {
      const hurried = await startWithDelay(53_700);
      expect(errorOf(await disable([1, 504, 3], {}, hurried)).message).toMatch(
        /Not run: element 2\. Element 1 may have run/,
      );
      const { message, details } = errorOf(await disable([20_000, 2]));
      expect([message, details.notRun, details.failed]).toEqual([
        expect.stringMatching(/ran short/),
        [1],
        undefined,
      ]);
    });

    it('does not call an element failed that ran, or may have', async () => {
      expect(errorOf(await disable([1, 413, 3])).message).toMatch(
        /Element 1 ran, so do not repeat it, but its result is lost/,
      );
      expect(errorOf(await disable([408])).message).toMatch(/Element 0 may have run/);
    });

    it('counts an element as not run if time ran out while it was authorized', async () => {
      const slow = await startWithDelay(55_000);
      const { details } = errorOf(await disable([1, 2, 3], {}, slow));
      expect([details.notRun, details.failed, ran]).toEqual([[1, 2], undefined, [1]]);
    });

    it('stops when the client cancels', async () => {
      const cancel = new AbortController();
      const each = [{ id: 499 }, { id: 2 }];
      const pending = site.client.callTool(
        {
          name: 'call_write_tool',
          arguments: { name: 'update_user', arguments: { active: false }, each },
        },
        { signal: cancel.signal },
      );
      await eventually(() => expect(ran).toEqual([499]));
      cancel.abort();
      await expect(pending).rejects.toThrow();
      await eventually(() => expect(ran).toContain('aborted'));
      // The second element would run before those of a later request.
      await disable([5, 6]);
      expect(ran).toEqual([499, 'aborted', 5, 6]);
    });

    it('keeps the count under a budget, and links to all results', async () => {
      const small = await start({ resultBudget: 1000 });
      const ids = rowsUpTo(100).map(({ id }) => id);
      const result: any = await disable(ids, {}, small);
      expect([resultOf(result).done, resultOf(result).results.length < 100]).toEqual([100, true]);
      const whole: any = await (await fetch(result.content[1].uri)).json();
      expect(whole.results).toHaveLength(100);
      const stopped = await disable(ids.with(60, 409), {}, small);
      expect(errorOf(stopped).message).toMatch(
        /^Stopped with 60 of 100 done.*Not run: elements 61 to 99/,
      );
      const url = /http:\S+/.exec(noticeOf(stopped))![0];
      expect(((await (await fetch(url)).json()) as any).error.details.results).toHaveLength(60);
    });
  });

  describe('edit', () => {
    const MARKDOWN = `# Set-up\r\n\r\n${'Some prose. '.repeat(1700)}Use port 8080 on “host”, aaa.\r\nEnd 👍`;
    const from = { name: 'get_page', arguments: { id: 7 }, at: 'content' };
    const port = [{ old: 'port 8080', new: 'port $& 9090' }];
    const edit = (replace: unknown, more = {}, args: object = { id: '7' }) =>
      site.write('update_page', args, { edit: { argument: 'content', from, replace, ...more } });
    const editDocument = (tool: string, argument: string, at?: string) =>
      site.write(
        tool,
        {},
        {
          edit: {
            argument,
            from: { name: 'get_document', at },
            replace: [{ old: 'old', new: 'new' }],
          },
        },
      );
    beforeEach(() => void (content = MARKDOWN));

    it('changes words of a page that is far over the budget, and sends its ETag', async () => {
      const result = await edit([...port, { old: 'Set-up', new: '' }]);
      expect(noticeOf(result)).toContain('Made 2 replacements in "content".');
      expect(content).toBe(MARKDOWN.replace('8080', () => '$& 9090').replace('Set-up', ''));
      expect(ran).toEqual([['7', '"v1"']]);
    });

    it('reads a route that answers with the text itself', async () => {
      await edit(port[0], { from: { name: 'get_text', arguments: '{"id":7}' } });
      expect(content).toContain('9090');
    });

    it.each<[string, () => Promise<unknown>, RegExp]>([
      [
        'a text that is absent',
        () => edit([...port, { old: 'port 80800', new: '' }]),
        /replace\[1\].*does not occur/,
      ],
      ['one that occurs twice', () => edit([{ old: 'prose', new: '' }]), /more than once/],
      ['one that overlaps itself', () => edit([{ old: 'aa', new: 'b' }]), /more than once/],
      ['two that overlap', () => edit([...port, { old: '8080 on', new: '' }]), /overlaps/],
      ['other line endings', () => edit([{ old: 'aaa.\nEnd', new: '' }]), /line endings/],
      ['other quotes', () => edit([{ old: '"host"', new: '' }]), /other quotes/],
      ['an empty old', () => edit([{ old: '', new: 'x' }]), /"edit" must be/],
      ['another record', () => edit(port, {}, { id: 8 }), /"id" differs/],
      ['a value that is given too', () => edit(port, {}, { id: 7, content: 'x' }), /leave it out/],
      [
        'a wrong path',
        () => edit(port, { from: { ...from, at: 'body' } }),
        /could not be read.*id, content, views/,
      ],
      ['a record in place of a text', () => edit(port, { from: { ...from, at: '' } }), /as "at"/],
      ['a number', () => edit(port, { from: { ...from, at: 'views' } }), /no text to edit/],
      [
        'a source that writes',
        () => edit(port, { from: { name: 'update_user', arguments: { id: 7, active: true } } }),
        /not read-only/,
      ],
      [
        'each',
        () =>
          site.write(
            'update_page',
            {},
            { each: [{ id: 7 }], edit: { argument: 'content', from, replace: port } },
          ),
        /not both/,
      ],
    ])('writes nothing for %s', async (_, attempt, reason) => {
      expect(errorOf(await attempt()).message).toMatch(reason);
      expect([ran, content === MARKDOWN]).toEqual([[], true]);
    });

    it('searches the strings of a JSON document, and keeps its nulls and digits', async () => {
      const doc = {
        old: null,
        id: '007',
        size: 12.5,
        nodes: [{ text: 'the "old" name', marks: [null] }],
      };
      documentJson = JSON.stringify({ doc });
      await editDocument('save_document', 'doc', 'doc');
      expect(ran).toEqual([{ ...doc, nodes: [{ text: 'the "new" name', marks: [null] }] }]);
    });

    it.each([
      ['save_document', 'doc', '{"a":"old","id":12345678901234567890}', /lose digits/],
      ['save_document', 'doc', '{"a":"old","apiKey":"sk-live-1234567890"}', /hides parts/],
      ['save_settings', 'body', '{"motto":"old","note":null}', /"body.note" would not arrive/],
    ])('refuses what %s would damage', async (tool, argument, json, reason) => {
      documentJson = json;
      expect(errorOf(await editDocument(tool, argument)).message).toMatch(reason);
      expect(ran).toEqual([]);
    });

    it('refuses to put the value inside an argument that is no object', async () => {
      documentJson = '{"text":"old"}';
      const result = await site.write(
        'save_document',
        { doc: { blocks: [{ text: '' }, { text: 'kept' }] } },
        {
          edit: {
            argument: 'doc.blocks.0.text',
            from: { name: 'get_document', at: 'text' },
            replace: [{ old: 'old', new: 'new' }],
          },
        },
      );
      expect([errorOf(result).message, ran]).toEqual([expect.stringMatching(/"doc.blocks"/), []]);
    });

    it.each(eras)(
      'shows a %s client the replacements, and holds the approval to what was read',
      async (era) => {
        let meanwhile = ' Changed by someone else.';
        const user = await withUser(era, () => ((content += meanwhile), 'accept'));
        const publish = () =>
          user.write('publish', { id: 7 }, { edit: { argument: 'content', from, replace: port } });
        expect([errorOf(await publish()).code, ran]).toEqual(['approval_invalid', []]);
        meanwhile = '';
        expect([(await publish()).isError, ran]).toEqual([undefined, ['7']]);
        expect(user.questions[1]).toMatch(/Replace "port 8080" with "port \$& 9090"$/);
        expect(user.questions[1].length).toBeLessThan(300);
      },
    );
  });
});
