import { Controller, Get, Header, HttpException, Put, Query, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import fc from 'fast-check';
import { McpResource, McpTool } from 'nestjs-mcp-controllers';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp, textOf } from '../support/app.js';

const rowsOf = (count: number, from = 0) =>
  Array.from({ length: count }, (_, at) => ({ id: from + at, name: `Row ${from + at}`, due: 5 }));

let answer: unknown;
let raw = { status: 200, headers: {} as Record<string, string>, body: Buffer.alloc(0) };

@Controller()
class PagesController {
  @Get('answer') @McpTool({ name: 'read' }) read() {
    return answer;
  }

  @Get('rows')
  @Header('Link', '</rows?page=2&access_token=abc123def456>; rel="next"')
  @Header('X-Total-Count', '91')
  @Header('X-Region', 'eu')
  @Header('X-Plan', 'pro')
  @Header('X-Session-Count', '3')
  @Header('Set-Cookie', 'a=b')
  @Header('X-Other', 'no')
  @Header('ETag', '"v1"')
  @ApiResponse({ status: 200, headers: { 'X-Region': {} } })
  @McpTool({ name: 'rows', responseHeaders: ['X-Plan', 'Set-Cookie'] })
  @McpResource({ name: 'rows', uri: 'app://rows' })
  rows(@Query('page') _page?: string) {
    return rowsOf(2);
  }

  @Get('few')
  @Header('X-Total-Count', '2')
  @McpResource({ name: 'few', uri: 'app://few' })
  few() {
    return rowsOf(2);
  }

  @Put('rows') @McpTool({ headers: ['If-Match'] }) replace() {}

  @Get('busy') @Header('Retry-After', '30') @McpTool({ name: 'busy' }) busy() {
    throw new HttpException('Slow down', 429);
  }

  @Get('raw') @McpTool({ name: 'raw' }) raw(@Res() response: any) {
    (response.raw ?? response).writeHead(raw.status, raw.headers).end(raw.body);
  }
}

describe.each(adapters)('an app that pages by headers, on $name', (adapter) => {
  it('passes on the headers that carry facts, and no others', async () => {
    const server = await startApp({ adapter, controllers: [PagesController] });
    const client = await server.connect();
    const { structuredContent, content }: any = await client.callTool({ name: 'rows' });
    expect(structuredContent.headers).toEqual({
      link: '</rows?page=2&access_token=[REDACTED]>; rel="next"',
      'x-total-count': '91',
      'x-region': 'eu',
      'x-plan': 'pro',
      etag: '"v1"',
    });
    expect(content[1].text).toContain('x-total-count: 91');
    expect((await client.readResource({ uri: 'app://rows' })).contents).toMatchObject([
      { text: JSON.stringify(rowsOf(2)) },
      { text: expect.stringMatching(/one page.*x-total-count: 91.*access_token=\[REDACTED]/) },
    ]);
    expect((await client.readResource({ uri: 'app://few' })).contents).toHaveLength(1);
    expect(errorOf(await client.callTool({ name: 'busy' })).headers).toMatchObject({
      'retry-after': '30',
    });
    await checkHttpParity(server.app, [
      { tool: 'rows', arguments: { page: '1' }, request: { url: '/rows?page=1' }, status: 200 },
      { tool: 'busy', request: { url: '/busy' }, status: 429 },
    ]);
  });
});

describe('a part of a result', () => {
  let client: any;
  const select = (args: object) =>
    client.callTool({ name: 'call_read_tool', arguments: { name: 'read', ...args } });
  const noticeOf = (result: any): string => result.structuredContent.notice ?? '';
  beforeAll(async () => {
    client = await (
      await startApp({ controllers: [PagesController], mcp: { resultBudget: 2000 } })
    ).connect();
  });

  it.each([{ fields: ['rows.due'] }, { find: 'Row 1' }, { at: 'rows' }])(
    'says with %j that it is one page',
    async (args) => {
      answer = { rows: rowsOf(12), pagination: { total: 91, page: 1, pageSize: 12 } };
      expect(noticeOf(await select(args))).toContain(
        "This is one page of the route's answer: total 91, page 1, pageSize 12.",
      );
    },
  );

  it.each([{ id: 4, total: 120 }, { _id: 'a4', total: 120 }, { total: 120.5 }])(
    "does not take the total of the record %j for a page's",
    async (record) => {
      answer = { ...record, lines: rowsOf(3) };
      expect(noticeOf(await select({ fields: ['lines.due'] }))).not.toContain('total');
    },
  );

  it.each([
    [{ totalUsers: 91 }, 'totalUsers 91'],
    [{ recordsTotal: 91 }, 'recordsTotal 91'],
    [{ total_entries: 91 }, 'total_entries 91'],
    [{ totalRecordCount: 91 }, 'totalRecordCount 91'],
    [{ total: { value: 91, relation: 'eq' } }, 'total 91'],
    [{ id: 'request-1', total: 91, hasMore: true }, 'total 91, hasMore true'],
    [{ LastEvaluatedKey: { pk: 'u3' } }, 'LastEvaluatedKey {"pk":"u3"}'],
    [{ NextContinuationToken: 'c2' }, 'NextContinuationToken "c2"'],
    [{ paging: { next: { after: 'c2' } } }, 'next {"after":"c2"}'],
    [{ _links: { next: { href: '/users?page=2' } } }, 'next {"href":"/users?page=2"}'],
    [{ response_metadata: { next_cursor: 'c2' } }, 'next_cursor "c2"'],
    [{ recordsFiltered: 91 }, 'recordsFiltered 91'],
    [{ numFound: 91 }, 'numFound 91'],
    [{ numberOfPages: 4 }, 'numberOfPages 4'],
    [{ last: false }, 'last false'],
    [{ has_more: 1 }, 'has_more 1'],
    [{ nextUri: '/users?page=2' }, 'nextUri "/users?page=2"'],
  ])('knows a page by %j, in a selection and in `all`', async (envelope, facts) => {
    answer = { users: rowsOf(3), ...envelope };
    expect(noticeOf(await select({ fields: ['users.due'] }))).toContain(
      `This is one page of the route's answer: ${facts}.`,
    );
    // The tool takes no argument that leads to another page.
    expect(errorOf(await select({ all: true })).code).toBe('incomplete');
  });

  it.each([{ at: 'orders.items' }, { fields: ['orders.items.due'] }])(
    'gives the total of the list that %j selects, and not that of a longer one',
    async (args) => {
      answer = { users: { items: rowsOf(9), total: 9 }, orders: { items: rowsOf(2), total: 91 } };
      expect(noticeOf(await select(args))).toContain(
        "This is one page of the route's answer: total 91.",
      );
    },
  );

  it('tells of more pages, whatever the envelope and the selection', () => {
    const envelope = fc.constantFrom<(rows: unknown) => [string, unknown]>(
      (rows) => ['items', { items: rows, total: 500 }],
      (rows) => ['data.list', { code: 0, data: { list: rows, totalCount: '500' } }],
      (rows) => ['data', { data: rows, meta: { hasNextPage: true, nextCursor: 'c2' } }],
      (rows) => ['results', { results: rows, links: { next: '/rows?page=2' } }],
      (rows) => ['value', { value: rows, nextPageToken: 'c2' }],
    );
    const selection = fc.constantFrom<(path: string) => object>(
      (path) => ({ fields: [`${path}.id`] }),
      (path) => ({ at: path }),
      (path) => ({ at: `${path}.0` }),
      (path) => ({ at: path, find: 'Row', fields: ['due'] }),
      () => ({ find: 'nothing' }),
    );
    return fc.assert(
      fc.asyncProperty(
        envelope,
        selection,
        fc.integer({ min: 1, max: 200 }),
        async (wrap, choose, count) => {
          const [path, body] = wrap(rowsOf(count));
          answer = body;
          expect(noticeOf(await select(choose(path)))).toContain('This is one page');
        },
      ),
      { seed: 23, numRuns: 80 },
    );
  });

  it("says to finish a shortened page before following the app's cursor", async () => {
    answer = { items: rowsOf(100), nextCursor: 'c2' };
    expect(noticeOf(await select({}))).toMatch(/rest of this page first.*nextCursor skips/);
  });

  it('names the list that `find` filtered', async () => {
    answer = { paid: rowsOf(5), overdue: rowsOf(2) };
    expect(noticeOf(await select({ find: 'Row 1' }))).toContain(
      'only paid. Not filtered: overdue.',
    );
  });

  it('keeps `next` on its list, and tells if that has changed', async () => {
    answer = { open: rowsOf(200), closed: rowsOf(2, 900) };
    const { next, result } = (await select({})).structuredContent;
    expect(noticeOf(await select(next))).not.toContain('has changed');

    answer = { open: rowsOf(200, 10), closed: rowsOf(400, 900) };
    const second = await select(next);
    expect(resultOf(second).open[0].id).toBe(result.open.length + 10);
    expect(noticeOf(second)).toContain('The list has changed');
  });

  it('ends a cut string in the marker', async () => {
    answer = { id: 1, content: 'word '.repeat(2000) };
    expect(resultOf(await select({})).content).toMatch(/^word .*…\[CUT\]$/);
  });

  const sendRaw = (
    type: string,
    body: Buffer | string,
    more: object = {},
    args = {},
    status = 200,
  ) => {
    raw = { status, headers: { 'content-type': type, ...more }, body: Buffer.from(body) };
    return select({ name: 'raw', ...args });
  };

  it('keeps what it says of pages beside a long header, and puts this page before a Link', async () => {
    const link = `</rows?filter=${'x'.repeat(1500)}>; rel="next"`;
    const page = JSON.stringify({ rows: rowsOf(300), total: 900 });
    const headers = { link, 'x-total-count': '900' };
    const notice = noticeOf(await sendRaw('application/json', page, headers, { at: 'rows' }));
    expect(notice).toMatch(/x-total-count: 900.*This is one page.*own link header skips/);
  });

  it.each([
    [206, 'only a part'],
    [207, 'some items may have failed'],
  ])('says what a %d means', async (status, words) => {
    expect(noticeOf(await sendRaw('application/json', '[]', {}, {}, status))).toContain(words);
  });

  it('never gives a rounded copy of a number', async () => {
    const json = '{"id":9007199254740993}';
    expect(errorOf(await sendRaw('application/json', json, {}, {}, 409)).details).toEqual({
      id: '9007199254740993',
    });
    const result = await sendRaw('application/json', json, {}, { fields: ['id'] });
    expect(textOf(result)).toBe(json);
  });

  it.each([
    ['text/csv', '27" monitor', '2,"27"" monitor"\n'],
    ['text/plain', 'second', '3,"first\nsecond"\n'],
  ])('finds a whole row in CSV as %s', async (type, find, row) => {
    const csv = 'id,name\n1,desk\n2,"27"" monitor"\n3,"first\nsecond"\n';
    expect(textOf(await sendRaw(type, csv, {}, { find }))).toBe(row);
  });

  it.each([
    ['Latin-1', Buffer.from('Köln', 'latin1')],
    ['UTF-16', Buffer.from('id,name', 'utf16le')],
    ['Shift_JIS', Buffer.from('93fa967b', 'hex')],
  ])('gives %s with no charset as bytes', async (_, bytes) => {
    expect((await sendRaw('text/csv', bytes)).content[0].resource.blob).toBe(
      bytes.toString('base64'),
    );
  });

  it('reads windows-1252, and a CSV that calls itself Excel', async () => {
    expect(textOf(await sendRaw('text/csv; charset=windows-1252', Buffer.of(0x80, 0x35)))).toBe(
      '€5',
    );
    const named = { 'content-disposition': 'attachment; filename=stock.csv' };
    expect(textOf(await sendRaw('application/vnd.ms-excel', 'a,b\n', named))).toBe('a,b\n');
  });

  it.each([
    ['image/png', 'image'],
    ['image/svg+xml', 'resource'],
    ['image/tiff', 'resource'],
    ['image/vnd.dwg', 'resource'],
  ])('gives %s as an %s block', async (type, block) => {
    expect((await sendRaw(type, 'bytes')).content[0].type).toBe(block);
  });
});
