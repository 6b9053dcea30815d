import { Body, Controller, Delete, Get, Param, Post, Query, ValidationPipe } from '@nestjs/common';
import { IsArray, IsBoolean, IsOptional, IsString } from 'class-validator';
import fc from 'fast-check';
import { McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { send } from '../support/raw.js';

class RemoveQuery {
  @IsOptional() @IsArray() @IsString({ each: true }) ids?: string[];
  @IsOptional() @IsBoolean() force?: boolean;
}

const ran: unknown[] = [];
const record = (value: unknown) => (ran.push(value), { ok: true, id: 5 });
const anyJson = z.object({ value: z.unknown() });

@Controller()
class RowsController {
  @Delete('rows') @McpTool({ name: 'remove' }) remove(@Query() query: RemoveQuery) {
    return record(query);
  }

  @Get('rows') @McpTool({ name: 'list' }) list(@Query() query: RemoveQuery) {
    return record(query);
  }

  @Post('rows') @McpTool({ name: 'save', body: anyJson }) save(@Body() body: any) {
    return record(body);
  }

  @Post('filter')
  @McpTool({ name: 'by_filter', query: anyJson, queryStyle: 'brackets' })
  byFilter(@Query() query: any) {
    return record(query);
  }

  @Post('loose') @McpTool({ name: 'loose', omit: ['role'] }) loose(@Body() body: any) {
    return record(body);
  }

  @Post('files') @McpTool({ name: 'upload', consumes: 'application/pdf' }) upload() {
    return record('file');
  }

  @Get('shelves/deactivate/:id') @McpTool({ name: 'by_path' }) a(@Param('id') _id: string) {}
  @Get('session') @McpTool({ name: 'by_method' }) logOut() {}
  @Get('reset') @McpTool({ name: 'told', readOnlyHint: true }) c() {}
  @Get('archive') @McpTool({ name: 'noun' }) deleted() {}
}

let server: Awaited<ReturnType<typeof startApp>>;
let run: (name: string, args?: any) => Promise<any>;
beforeAll(async () => {
  const pipe = new ValidationPipe({
    transform: true,
    transformOptions: { enableImplicitConversion: true },
  });
  server = await startApp({
    controllers: [RowsController],
    mcp: { search: { pinned: ['loose'] } },
    setup: (app) => app.useGlobalPipes(pipe).set('query parser', 'extended'),
  });
  const client = await server.connect();
  run = (name, args = {}) => client.callTool({ name, arguments: args });
});
beforeEach(() => void (ran.length = 0));

const runText = async (name: string, args: string) => {
  const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`;
  return (await send(server.url, { body })).json.result;
};

it.each([
  ['remove', '{"ids":[]}', 'is empty'],
  ['remove', '{"force":false}', 'as true'],
  ['remove', '{"force":0}', 'as true'],
  ['remove', '{"force":"False"}', 'as true'],
  ['save', '{"value":"Half a page…[CUT]\\n\\nA new line."}', 'cut short'],
  ['save', '{"value":"Half a page...[CUT]"}', 'cut short'],
  ['save', '{"value":"https://maps.example?api_key=[REDACTED]&q=1"}', 'overwrite'],
  ['save', '{"value":"PORT=80\\nDB_PASSWORD=[REDACTED]\\nTZ=UTC"}', 'overwrite'],
  ['save', '{"value":"{\\"key\\":\\"[REDACTED]\\"}"}', 'overwrite'],
  ['upload', '{"body":{"name":"a.pdf","text":"/home/ada/a.pdf"}}', 'reads no path'],
  ['by_filter', '{"value":{"a":[1,null]}}', 'null or empty parts'],
  ['save', '{"value":9007199254740993}', 'exact'],
  ['save', '{"value":[12345678901234567.89]}', 'exact'],
  ['save', '{"value":0.12345678901234567890123}', 'exact'],
  ['save', '{"value":{"key":"[REDACTED]"}}', 'overwrite the real value'],
  ['save', '{"value":"Half a page…[CUT]"}', 'cut short'],
  ['call_write_tool', '{"name":"save","arguments":"{\\"value\\":9007199254740993}"}', 'exact'],
  ['call_read_tool', '{"name":"list","find":9007199254740993}', 'in quotes'],
  ['loose', '{"$set":{"role":"admin"}}', 'cannot be set'],
  ['loose', '{"$set.role":"admin"}', 'cannot be set'],
  ['loose', '{"$or":[{"role":"admin"}]}', 'cannot be set'],
  ['loose', '{"$rename":{"nick":"role"}}', 'cannot be set'],
  ['upload', '{"body":{"name":"a.pdf","text":"","data":"","upload":""}}', 'PUT each file'],
  [
    'upload',
    '{"body":{"name":"a.pdf","text":"data:application/pdf;base64,JVBERg=="}}',
    'as "data"',
  ],
])('refuses %s with %s before the route runs', async (name, args, reason) => {
  expect([errorOf(await runText(name, args)).message, ran]).toEqual([
    expect.stringContaining(reason),
    [],
  ]);
});

it('still runs a read with an empty list, with a notice', async () => {
  expect((await run('list', { ids: [] })).structuredContent.notice).toContain('is empty');
});

it.each(['The witness, [REDACTED], left.', '[REDACTED] called', '[CUT] to the next scene'])(
  'passes the prose %j',
  async (value) => {
    await run('save', { value });
    expect(ran).toEqual([{ value }]);
  },
);

it('passes numbers that are exact, and other fields under an operator', async () => {
  await runText(
    'save',
    '{"value":[9007199254740991,0.30000000000000004,1.50000000000000000,1e300]}',
  );
  await run('loose', { $set: { name: 'Ada' } });
  expect(ran).toEqual([
    { value: [9007199254740991, 0.1 + 0.2, 1.5, 1e300] },
    { $set: { name: 'Ada' } },
  ]);
});

it('says in the description and in a notice that arguments are not known', async () => {
  const { tools } = await (await server.connect()).listTools();
  expect(tools.find(({ name }) => name === 'loose')!.description).toContain('not all known');
  expect((await run('loose', { titel: 'x' })).structuredContent.notice).toContain(
    'ignored "titel"',
  );
});

it("gives a write's whole result when `fields` match nothing", async () => {
  const result = await run('call_write_tool', {
    name: 'save',
    arguments: { value: 1 },
    fields: ['key'],
  });
  expect(resultOf(result)).toEqual({ ok: true, id: 5 });
  expect(result.structuredContent.notice).toContain('whole result');
});

it('does not take a GET that acts for a read', async () => {
  const { connect, logs } = await startApp({
    controllers: [RowsController],
    mcp: { readOnly: true },
  });
  const { tools } = await (await connect()).listTools();
  expect(tools.map(({ name }) => name)).toEqual(['list', 'noun', 'told']);
  expect(logs.warn).toContainEqual(expect.stringMatching(/by_method .*by_path .*changes data/));
});

it('gives a writing route exactly the value that was sent, or does not run it', async () => {
  const asText = (value: any): any =>
    typeof value !== 'object' || value === null
      ? value === null
        ? null
        : String(value)
      : Array.isArray(value)
        ? value.map(asText)
        : Object.fromEntries(Object.entries(value).map(([key, one]) => [key, asText(one)]));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom<unknown>(null, '', 'a b', false, 0, 1.5, 2 ** 53 + 2, '&=[', [], {}),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'c.d'), tie('value'), {
        maxKeys: 2,
        noNullPrototype: true,
      }),
    ),
  }));
  let arrived = 0;
  await fc.assert(
    fc.asyncProperty(
      value.filter((one) => one !== null),
      fc.boolean(),
      async (sent, inQuery) => {
        ran.length = 0;
        const { isError } = await run(inQuery ? 'by_filter' : 'save', { value: sent });
        expect(ran).toEqual(isError ? [] : [{ value: inQuery ? asText(sent) : sent }]);
        arrived += ran.length;
      },
    ),
    { seed: 23, numRuns: 300 },
  );
  expect(arrived).toBeGreaterThan(100);
});
