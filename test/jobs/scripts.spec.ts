import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get, Header, NotFoundException, Param, Query, Res } from '@nestjs/common';
import fc from 'fast-check';
import { defineTool, McpTool } from 'nestjs-mcp-controllers';
import { eventually } from '../production/support.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { noticeOf, rowsUpTo, startJobs } from './support.js';

const invoices = rowsUpTo(1050).map(({ id }) => ({
  id,
  customer: { name: `Customer ${id % 3}` },
  due: (id * 0.37).toFixed(2),
  ...(id === 900 && { note: 'late' }),
}));
let seen: string[] = [];

@Controller()
class InvoicesController {
  @Get('invoices')
  @McpTool({ name: 'list_invoices' })
  list(@Query('page') page: number = 1) {
    return { items: invoices.slice((page - 1) * 100, page * 100), total: invoices.length };
  }

  @Get('invoices/:id')
  @McpTool({ name: 'get_invoice' })
  async get(@Param('id') id: string, @Res({ passthrough: true }) response: any) {
    response.set('location', `/invoices/${id}`);
    seen.push(id);
    if (id === 'slow') await sleep(300);
    if (id === '0') throw new NotFoundException('No such invoice.');
    return { id };
  }

  @Get('long')
  @Header('content-type', 'application/json')
  @McpTool({ name: 'long' })
  long() {
    return '{"id":9007199254740993,"rate":0.12345678901234567891,"small":1.5}';
  }
}

describe('run_script', () => {
  const start = (mcp: object) => startJobs({ controllers: [InvoicesController], mcp });
  let site: Awaited<ReturnType<typeof start>>;
  beforeAll(
    async () =>
      void (site = await start({
        resultBudget: 2000,
        // Compute is measured by the clock, which also runs while a busy machine does other work.
        scripts: { maxCalls: 30, maxMemoryBytes: 16 * 2 ** 20, maxComputeMs: 45_000 },
      })),
  );
  beforeEach(() => void (seen = []));

  it('runs the example in its own description', async () => {
    const { description } = (await site.client.listTools()).tools.find(
      ({ name }) => name === 'run_script',
    )!;
    const example = description!
      .split('Example: ')[1]
      .replace(", { status: 'open' }", '')
      .replace('row.customer', 'row.customer.name');
    const cents = (rest: number) =>
      invoices.filter(({ id }) => id % 3 === rest).reduce((total, { id }) => total + id * 37, 0);
    const result = await site.script(example);
    expect(resultOf(result)).toEqual(
      [1, 2, 0].map((rest) => [`Customer ${rest}`, cents(rest) / 100]),
    );
    expect(noticeOf(result)).toBe(
      "list_invoices: 1050 rows in 11 pages, matching the route's total.",
    );
  });

  it.each([
    ['return sum([57.22, "57.22", 57.22])', 171.66],
    ['return sum([0.1 * 3, "12.50", " -2.8 ", 1e-7])', 10.0000001],
    ['return sum([{ a: 1 }, { a: 2n }], (row) => row.a) + sum([])', 3],
    ['return sum(["12345678901234567.89", "0.01"])', '12345678901234567.9'],
    ['```js\nreturn 1 // one\n```', 1],
    ['return [new Map([["a", 1]]), new Set([2]), undefined, null]', [{ a: 1 }, [2], null, null]],
    ['return [[2025, 2024].sort(), ["b", "a"].toSorted()].flat()', [2024, 2025, 'a', 'b']],
    ['for (let n = 0; n < 30; n++) Array.from({ length: 3e4 }, (_, id) => ({ id })); return 1', 1],
    ['return ["12", "5"].reduce((most, due) => (Number(due) > most ? due : most), 0)', '12'],
    ['return [2n, 1n].sort((a, b) => a - b)', [1, 2]],
    ['return +new Date("2025-01-31 09:00:00") === Date.UTC(2025, 0, 31, 9)', true],
    ['return new Date(2020, 0, 1).toISOString()', '2020-01-01T00:00:00.000Z'],
    ['return ["b", "É", "a"].sort((a, b) => a.localeCompare(b))', ['a', 'b', 'É']],
    [
      'return [typeof fetch, typeof process, typeof require, typeof setTimeout, typeof std].join()',
      Array(5).fill('undefined').join(),
    ],
    [
      'return Promise.all([1, 2, 3, 4, 5, 6].map(async (id) => (await call("get_invoice", { id })).id))',
      ['1', '2', '3', '4', '5', '6'],
    ],
  ])('gives %s', async (script, expected) => {
    expect(resultOf(await site.script(script))).toEqual(expected);
  });

  it('adds any amounts to the cent', async () => {
    const lists = fc.sample(fc.array(fc.integer({ min: -1e9, max: 1e9 })), {
      seed: 26,
      numRuns: 100,
    });
    const amounts = lists.map((cents) =>
      cents.map((one, at) => (at % 2 ? one / 100 : (one / 100).toFixed(2))),
    );
    expect(
      resultOf(await site.script(`return ${JSON.stringify(amounts)}.map((list) => sum(list))`)),
    ).toEqual(lists.map((cents) => cents.reduce((a, b) => a + b, 0) / 100));
  });

  it('keeps every digit, on the way in and out', async () => {
    const result: any = await site.script(
      'const row = await call("long"); await call("get_invoice", { id: row.id }); return [row.id + 2n, row.rate, row.small]',
    );
    expect([result.content[0].text, seen]).toEqual([
      '[9007199254740995,"0.12345678901234567891",1.5]',
      ['9007199254740993'],
    ]);
  });

  it.each([
    ['const a = 1;\nconst b = ;', /^Line 2: SyntaxError/],
    ['const a = {};\n\nreturn a.b.c', /^Line 3: TypeError/],
    ['\nawait call("get_invoice", { id: 0 })', /^Line 2: .*get_invoice failed: No such invoice/],
    ['await call("get_invoce")', /Did you mean get_invoice/],
    ['await all("nothing")', /not found/],
    ['await call("search_tools")', /built-in/],
    ['1 + 1', /returned nothing/],
    ['(async () => await call("get_invoice", { id: 1 }))()', /returned nothing/],
    ['const sum = sum([1]); return sum', /another name/],
    ['const all = await all("list_invoices"); return 1', /another name/],
    ['return sum([{ a: 1 }], "a")', /sum\(\) takes a list, such as/],
    ['return ["2025-02-01", "2025-01-01"].sort((a, b) => a - b)', /returned NaN/],
    ['return [2, 1].toSorted((a, b) => a > b)', /returned true/],
    ['return all("list_invoices", {}, { find: "late" })', /no third argument/],
    ['return [10, 9, 1].sort()', /numbers as text/],
    ['return { from: new Date("last week") }', /"from" is an invalid date/],
    ['try { "x".repeat(3e7) } catch {} return 1', /maxMemoryBytes/],
    ['const rows = []; for (;;) rows.push({ at: rows.length })', /maxMemoryBytes/],
    ['let row; try { for (;;) row = { row } } catch { row = 0 } return 1', /maxMemoryBytes/],
    [
      'const late = call("long"); await call("long"); await late; return [late.id]',
      /"id" of a promise/,
    ],
    ['[1].forEach(async () => {}); return 1', /forEach\(\) does not wait/],
    ['return [2, 1].sort(async (a, b) => a - b)', /sort\(\) does not wait/],
    ['return [1].filter(async () => false)', /filter\(\) does not wait/],
    ['const isLate = async () => false; return [1].some((id) => isLate(id))', /does not wait/],
    ['return ["12", "5"].reduce((total, due) => total + due, 0)', /joined strings.*sum\(\)/],
    ['call("get_invoice", { id: 1 }); return 1', /Await each/],
    ['return [Promise.resolve(1)]', /is a promise/],
    ['await new Promise(() => {})', /nothing will settle/],
    ['return { total: 0 / 0 }', /"total" is NaN/],
    ['return 2 ** 53 + 1', /too large to be exact/],
    ['await call("get_invoice", { id: undefined })', /"id" is undefined/],
    ['return sum([1, undefined])', /element 1 is undefined/],
    ['return sum(["1,200.50"])', /element 0 is "1,200.50"/],
    ['return (1234.5).toLocaleString("de-DE")', /toLocaleString\(\) is not available/],
    ['return "a".localeCompare("b", "sv")', /no locale/],
    ['await import("node:fs"); return 1', /module/],
    ['const f = () => f(); return f()', /stack/i],
    ['return JSON.parse("[".repeat(100) + "]".repeat(100))', /maxDepth/],
    ['return "x".repeat(2e6)', /maxResultBytes/],
    [
      'const all = []; for (;;) try { all.push("x".repeat(1e5) + all.length, {}) } catch {}',
      /maxMemoryBytes/,
    ],
    ['for (;;) try { await call("get_invoice", { id: 1 }) } catch {}', /maxCalls \(30\)/],
    ['for (;;) try { await all("list_invoices") } catch {}', /maxCalls \(30\)/],
  ])('fails for %s', async (script, reason) => {
    expect(errorOf(await site.script(script)).message).toMatch(reason);
  });

  it.each([
    ['return (await call("list_invoices")).items.length', /saw only one page, 100 of 1050 rows/],
    [
      'return (await all("list_invoices")).filter((row) => row.amount > 5).length',
      /read "amount", which no row of list_invoices has.*id, customer, due, note/,
    ],
    [
      'return (await all("list_invoices")).filter((row) => row.customer.city).length',
      /"city", which no row of list_invoices.customer has/,
    ],
    [
      'try { await call("get_invoice", { id: 0 }) } catch (error) { return error.status }',
      /1 call failed, and the script went on/,
    ],
    ['return ((await all("list_invoices")).items ?? []).length', /"items".*the list itself/],
    ...[
      'let total = 0; for (const row of rows) total += row.due; return total > 100',
      'const by = {}; for (const r of rows) by.all = (by.all ?? 0) + (r?.due ?? 0); return 1',
      'return rows.reduce((most, row) => (row.due > most.due ? row : most)).id',
    ].map((script): [string, RegExp] => [
      `const rows = await all("list_invoices"); ${script}`,
      /"due" of list_invoices is a text, such as "0.37"/,
    ]),
    [
      'return (await all("list_invoices")).map((row) => ({ ...row })).filter((row) => row.amount).length',
      /read "amount", which no row of list_invoices has/,
    ],
    ['return ["31/01/2025"].filter((day) => new Date(day) > new Date(0))', /an invalid date/],
    ['return sum([1, null])', /left out 1 null\./],
    [
      'return Object.keys(Object.groupBy(await all("list_invoices"), (row) => row.customer)).length',
      /list_invoices.customer.*\[object Object\].*name/,
    ],
    ['console.log("keys", { a: 1n }); return 1', /Log:\nkeys {"a":1}/],
    ['return all("list_invoices")', /Shortened to fit.*return less/],
  ])('tells the truth about %s', async (script, notice) => {
    const result = await site.script(script);
    expect([result.isError, noticeOf(result)]).toEqual([undefined, expect.stringMatching(notice)]);
  });

  it('says nothing of a key that some row has, and names the keys beside an error', async () => {
    const some = await site.script(
      'return (await all("list_invoices")).filter((row) => row.note).length',
    );
    expect([resultOf(some), noticeOf(some)]).toEqual([1, expect.not.stringContaining('no row')]);
    expect(
      noticeOf(
        await site.script('return sum((await all("list_invoices")).map((row) => row.total))'),
      ),
    ).toMatch(/id, customer, due/);
  });

  it('says nothing of texts that a script converts, or of keys that it gives its copies', async () => {
    const result = await site.script(`
      const rows = (await all('list_invoices')).map((row) => ({ ...row, twice: 2 * row.due }));
      let total = 0; // total += row.due, see example.com
      for (const row of rows) {
        total += Number(row.due) + +row.due + row.due * 2 + row.twice + (row.due > 5 ? 1 : 0);
        total += row.due ? 1 : 0;
        row.label = 'Due: ' + row.due + \`in file.txt \${row.customer.name}\`;
      }
      total += rows.filter((row) => /@acme\\.org$/.test(row.note)).length;
      total += (await Promise.allSettled([1])).filter((one) => one.reason).length;
      const byNote = Object.groupBy(rows, (row) => row.note);
      return [byNote.late.length, rows[0].label, Math.PI < total, new Set(rows).size];`);
    expect(noticeOf(result)).toMatch(/^list_invoices: 1050 rows[^.]*\.$/);
  });

  it('says nothing of a key that the script adds, and names the headers of a tool once', async () => {
    const result = await site.script(
      'for (let id = 1; id < 6; id++) { const row = await call("get_invoice", { id }); row.seen = (row.seen ?? 0) + 1 } return 1',
    );
    expect(noticeOf(result).match(/get_invoice/g)).toHaveLength(1);
  });

  it('shares nothing between scripts', async () => {
    await site.script('globalThis.left = 1; Array.prototype.map = 0; return 1');
    expect(resultOf(await site.script('return [typeof left].map(String)'))).toEqual(['undefined']);
  });

  it.each([
    'for (;;) {}',
    'for (;;) new Promise(() => { for (;;) {} })',
    'return /(a+)+$/.test("a".repeat(50) + "!")',
    'for (;;) await null',
  ])('ends %s', async (script) => {
    const strict = await start({ scripts: { maxComputeMs: 300 } });
    expect(errorOf(await strict.script(script)).message).toMatch(/maxComputeMs \(300 ms\)/);
  });

  it('ends at its timeout or when it is cancelled, and makes no more calls', async () => {
    const endless = 'for (;;) try { await call("get_invoice", { id: "slow" }) } catch {}';
    const brief = await start({ scripts: { timeoutMs: 1000 } });
    expect(errorOf(await brief.script(endless)).code).toBe('timeout');

    const cancel = new AbortController();
    seen = [];
    const pending = site.script(endless, { signal: cancel.signal });
    await eventually(() => expect(seen).not.toEqual([]));
    cancel.abort();
    await expect(pending).rejects.toThrow();
    // The next script of this caller starts only once that one has ended.
    expect(resultOf(await site.script('return 1'))).toBe(1);
    const calls = seen.length;
    await sleep(400);
    expect(seen).toHaveLength(calls);
  });

  it('is off by default, and never takes the name of a tool in silence', async () => {
    const tools = [defineTool({ name: 'run_script', execute: () => 'own' })];
    const plain = await start({ scripts: false, search: false, tools });
    expect(resultOf(await plain.client.callTool({ name: 'run_script' }))).toBe('own');
    await expect(startApp({ mcp: { tools, scripts: true } })).rejects.toThrow(
      /`scripts` adds a built-in tool/,
    );
    await expect(startApp({ mcp: { scripts: { maxCalls: 0 } } })).rejects.toThrow(
      /`scripts.maxCalls` must be/,
    );
  });
});
