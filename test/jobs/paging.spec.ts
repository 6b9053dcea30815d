import { Crud, CrudService, type CrudRequest } from '@dataui/crud';
import {
  BadRequestException,
  Body,
  Controller,
  Get,
  NotFoundException,
  Param,
  Post,
  Query,
  Res,
} from '@nestjs/common';
import fc from 'fast-check';
import { McpTool, routeTool, type McpToolOptions } from 'nestjs-mcp-controllers';
import {
  ApiPaginationQuery,
  Paginate,
  paginate,
  PaginationType,
  type PaginateQuery,
} from 'nestjs-paginate';
import { paginate as paginateRepository } from 'nestjs-typeorm-paginate';
import { DataSource, EntitySchema } from 'typeorm';
import { z } from 'zod';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { noticeOf, rowsUpTo, startJobs } from './support.js';

const numbers = (...names: string[]) =>
  z.object(Object.fromEntries(names.map((name) => [name, z.number().int()]))).partial();
const PAGE = numbers('page', 'limit');

let rows = rowsUpTo(0);
let requests: any[] = [];
/** What `GET /any` answers. */
let answer: (query: any, response: any) => unknown;
const slice = (from: unknown, size: unknown) =>
  rows.slice(Number(from), Number(from) + Number(size));
const page = (number: unknown, size: unknown) => slice((Number(number) - 1) * Number(size), size);

const withOwnLength = (items: unknown[]) => ({ items, total: items.length });
function orNotFound(items: unknown[]) {
  if (items.length === 0) throw new NotFoundException(`No rows, at request ${requests.length}.`);
  return items;
}

const VIEWS: Record<string, McpToolOptions> = {
  paged: { query: PAGE },
  page_only: { query: numbers('page') },
  page_size: { query: numbers('page', 'size') },
  skip_take: { query: numbers('skip', 'take') },
  limit_only: { query: numbers('limit') },
  cursor: { query: z.object({ cursor: z.string(), limit: z.number() }).partial() },
  since: { query: numbers('since') },
  required: { query: z.object({ page: z.number(), size: z.number() }) },
  required_cursor: { query: z.object({ cursor: z.string() }) },
  texts: { query: z.object({ page: z.string().default('1'), limit: z.string().default('10') }) },
  nullable: { query: z.object({ page: z.number().nullish(), limit: z.number().nullish() }) },
  page_or_cursor: { query: z.object({ page: z.number(), cursor: z.string() }).partial() },
  page_or_offset: { query: numbers('page', 'offset', 'limit') },
  current: { query: numbers('current', 'pageSize') },
  relay: { query: z.object({ first: z.number(), after: z.string() }).partial() },
  after_id: { query: z.object({ starting_after: z.string(), limit: z.number() }).partial() },
  prisma: { query: numbers('cursor', 'take') },
  nested: { query: PAGE, arguments: 'nested' },
  json_api: { query: z.object({ page: numbers('number', 'size') }).partial(), queryStyle: 'json' },
  plain: { query: z.object({ tag: z.string() }).partial() },
  unknown: {},
  whole: { query: PAGE, paging: false },
  odd: {
    query: numbers('p', 'n'),
    paging: { page: 'p', firstPage: 0, size: 'n', maxSize: 7, rows: 'out.b', total: 'out.of' },
  },
  hiding: { query: PAGE, hide: ['id', 'meta'] },
  approved: { query: PAGE, confirm: true },
};

/** A route that gives `answer`, as a tool with these options. */
function view(name: string, options: McpToolOptions) {
  @Controller(name)
  class ViewController {
    @Get()
    @McpTool({ name, ...options })
    list(@Query() query: Record<string, string>, @Res({ passthrough: true }) response: any) {
      requests.push({ ...query });
      return answer(query, response);
    }
  }
  return ViewController;
}

@Controller()
class ListsController {
  @Post('by-cursor')
  @McpTool({
    readOnlyHint: true,
    body: z.object({ cursor: z.string(), limit: z.number() }).partial(),
  })
  byCursor(@Body() { cursor = 'c0', limit = 20 }: any) {
    if (limit > 100) throw new BadRequestException('limit must not be greater than 100');
    const end = Number(cursor.slice(1)) + limit;
    const meta = { hasNextPage: end < rows.length, nextCursor: `c${end}` };
    return { success: true, data: { items: slice(end - limit, limit), meta } };
  }

  @Post('by-offset')
  @McpTool({ readOnlyHint: true, body: numbers('offset', 'limit') })
  byOffset(@Body() { offset = 0, limit = 20 }: any) {
    return { data: { items: slice(offset, limit) } };
  }

  @Get('articles/:page')
  @McpTool()
  inPath(@Param('page') number: string, @Query('size') size: string) {
    return { articles: page(number, size ?? 10), totalSize: rows.length };
  }

  @Get('wiki/:page/comments')
  @McpTool()
  comments(@Param('page') number: string) {
    return [{ id: Number(number) }];
  }
}

const controllers = [
  ListsController,
  ...Object.entries(VIEWS).map(([name, options]) => view(name, options)),
];

describe('all', () => {
  let site: Awaited<ReturnType<typeof startJobs>>;
  beforeAll(async () => void (site = await startJobs({ controllers })));
  beforeEach(() => ((rows = rowsUpTo(231)), (requests = [])));

  const link = (response: any, query: string | false, total?: number) => {
    const next = query ? `<http://elsewhere.invalid/any?${query}>; rel="next", ` : '';
    response.set('link', `${next}<http://elsewhere.invalid/any>; rel="first"`);
    if (total !== undefined) response.set('x-total-count', total);
  };

  const SHAPES: [string, string, typeof answer][] = [
    ['a bare list of 20 rows a page', 'page_only', (q) => page(q.page ?? 1, 20)],
    ['pages from 0', 'page_only', (q) => slice((q.page ?? 0) * 20, 20)],
    [
      'pages from 0, with a total',
      'page_size',
      (q) => ({
        content: slice((q.page ?? 0) * (q.size ?? 20), q.size ?? 20),
        totalElements: rows.length,
      }),
    ],
    [
      'pages from 0, where the default is 1',
      'paged',
      (q) => ({ items: slice((q.page ?? 1) * 30, 30), total: rows.length }),
    ],
    [
      'a list under any key',
      'paged',
      (q) => ({ users: page(q.page, q.limit), errors: [], pagination: { total: rows.length } }),
    ],
    [
      'arguments that are not in the schema',
      'unknown',
      ({ page: at = 1, pageSize = 12 }) => ({
        notes: page(at, pageSize),
        pagination: { page: Number(at), pageSize: Number(pageSize), total: rows.length },
      }),
    ],
    ['a bare list whose page is not in the schema', 'unknown', (q) => page(q.page ?? 1, 20)],
    [
      'a route that ignores page and gives all',
      'paged',
      () => ({ items: rows, total: rows.length }),
    ],
    [
      'count as the total',
      'skip_take',
      (q) => ({ rows: slice(q.skip, q.take), count: rows.length }),
    ],
    [
      'count as the length of the page',
      'skip_take',
      (q) => ({ rows: slice(q.skip, q.take), count: slice(q.skip, q.take).length }),
    ],
    ['total as the length of the page', 'page_only', (q) => withOwnLength(page(q.page ?? 1, 9))],
    ['such a total, from page 0', 'paged', (q) => withOwnLength(slice((q.page ?? 0) * 120, 120))],
    [
      'such a total, with an offset that counts pages',
      'skip_take',
      (q) => withOwnLength(slice(q.skip * q.take, q.take)),
    ],
    [
      'a total that is counted beside each row, from page 0',
      'paged',
      (q) => {
        const items = slice((q.page ?? 0) * q.limit, q.limit);
        return { items, total: items.length && rows.length };
      },
    ],
    [
      'a limit and a total',
      'limit_only',
      (q) => ({ items: slice(0, q.limit), total: rows.length }),
    ],
    [
      'a sum for one year beside the rows',
      'paged',
      (q) => ({ items: page(q.page ?? 1, q.limit), total2024: 7000 }),
    ],
    ['findAndCount()', 'skip_take', (q) => [slice(q.skip, q.take), rows.length]],
    ['a size that is capped in silence', 'paged', (q) => page(q.page ?? 1, Math.min(q.limit, 25))],
    [
      'a cap that skips by the size asked for',
      'paged',
      (q) => slice(((q.page ?? 1) - 1) * q.limit, Math.min(q.limit, 25)),
    ],
    [
      'a size that is refused',
      'paged',
      (q) => {
        if (q.limit > 50) throw new BadRequestException('Too many.');
        return page(q.page ?? 1, q.limit);
      },
    ],
    [
      'short pages in the middle',
      'paged',
      (q) => ({ items: page(q.page ?? 1, 33), hasMore: (q.page ?? 1) * 33 < rows.length }),
    ],
    [
      'a page past the end that is the last again',
      'paged',
      (q) => ({
        items: page(Math.min(q.page ?? 1, Math.ceil(rows.length / 30) || 1), 30),
        totalPages: Math.ceil(rows.length / 30),
      }),
    ],
    [
      'Link and X-Total-Count',
      'paged',
      (q, response) => (
        link(
          response,
          q.page * 30 < rows.length && `page=${Number(q.page) + 1}&limit=30`,
          rows.length,
        ),
        page(q.page, 30)
      ),
    ],
    [
      'a Link with a key to go on from',
      'since',
      ({ since = 0 }, response) => (
        link(response, Number(since) + 40 < rows.length && `since=${Number(since) + 40}`),
        slice(since, 40)
      ),
    ],
    [
      'Content-Range',
      'skip_take',
      (q, response) => (
        response.set('content-range', `items ${q.skip}-0/${rows.length}`),
        slice(q.skip, 30)
      ),
    ],
    [
      'a cursor that is null at the end',
      'cursor',
      ({ cursor = 0 }) => ({
        data: slice(cursor, 40),
        next_cursor: Number(cursor) + 40 < rows.length ? String(Number(cursor) + 40) : null,
      }),
    ],
    ['nested arguments', 'nested', (q) => ({ items: page(q.page, q.limit), total: rows.length })],
    [
      'numbers typed as strings, and a total as a string',
      'texts',
      (q) => ({ code: 0, data: { list: page(q.page, q.limit), total: String(rows.length) } }),
    ],
    ['arguments that may be null', 'nullable', (q) => page(q.page ?? 1, q.limit ?? 10)],
    ['a required page and size', 'required', (q) => page(Math.max(q.page, 1), q.size)],
    ['a required page from 0 and size', 'required', (q) => slice(q.page * q.size, q.size)],
    [
      'current and pageSize',
      'current',
      (q) => ({ list: page(q.current ?? 1, Math.min(q.pageSize, 50)), total: rows.length }),
    ],
    [
      "Spring's page, with no schema",
      'unknown',
      ({ page: at = 0, size = 20 }) => ({
        content: slice(at * size, size),
        pageable: { pageNumber: Number(at), pageSize: Number(size), offset: at * size },
        last: (Number(at) + 1) * size >= rows.length,
        totalElements: rows.length,
      }),
    ],
    [
      "mongoose-paginate's nextPage, beside a cursor",
      'page_or_cursor',
      ({ page: at = 1, cursor }) => ({
        docs: cursor ? [] : page(at, 30),
        nextPage: !cursor && at * 30 < rows.length ? Number(at) + 1 : null,
      }),
    ],
    [
      'an offset that the route ignores, beside a page',
      'page_or_offset',
      (q) => ({ items: page(q.page ?? 1, q.limit), total: rows.length }),
    ],
    [
      'an offset that counts pages',
      'skip_take',
      (q) => slice(q.skip * Math.min(q.take, 50), Math.min(q.take, 50)),
    ],
    [
      'a 404 past the last page',
      'paged',
      (q) => {
        if (q.page > 1 && page(q.page, q.limit).length === 0) throw new NotFoundException();
        return page(q.page ?? 1, q.limit);
      },
    ],
    [
      'a 400 past the last page, with a total',
      'paged',
      (q) => {
        if (q.page > 1 && page(q.page, q.limit).length === 0) throw new BadRequestException();
        return { items: page(q.page, q.limit), total: rows.length };
      },
    ],
    [
      'a cap of 24 that skips by the size asked for',
      'paged',
      (q) => slice(((q.page ?? 1) - 1) * q.limit, Math.min(q.limit, 24)),
    ],
    [
      'a flag that compares a capped page with the size asked for',
      'skip_take',
      (q) => {
        const items = slice(q.skip, Math.min(q.take, 50));
        return { items, hasMore: items.length === Number(q.take) };
      },
    ],
    [
      '[rows, meta]',
      'paged',
      (q) => [page(q.page, q.limit), { currentPage: Number(q.page), totalCount: rows.length }],
    ],
    [
      "MongoDB's $facet",
      'paged',
      (q) => [{ metadata: [{ total: rows.length }], data: page(q.page, q.limit) }],
    ],
    [
      'an envelope with an id of its own',
      'cursor',
      ({ cursor = 0 }) => ({
        id: 'request-1',
        data: slice(cursor, 33),
        nextCursor: Number(cursor) + 33 < rows.length ? String(Number(cursor) + 33) : null,
      }),
    ],
    [
      'the id of the last row as starting_after',
      'after_id',
      ({ starting_after: id = 0, limit }) => ({
        data: slice(id, limit),
        has_more: Number(id) + Number(limit) < rows.length,
      }),
    ],
    ["the id of the last row as Prisma's cursor", 'prisma', (q) => slice(q.cursor ?? 0, q.take)],
    [
      'page[number]',
      'json_api',
      (q) => ({
        data: page(JSON.parse(q.page).number, JSON.parse(q.page).size),
        meta: { total: rows.length },
      }),
    ],
    [
      'names that paging gives',
      'odd',
      (q) => ({ out: { a: [1], b: slice(q.p * q.n, q.n), of: rows.length } }),
    ],
  ];

  it.each(SHAPES)('reads %s', async (_, tool, respond) => {
    answer = respond;
    for (const count of [231, 200, 100, 20, 7, 0]) {
      rows = rowsUpTo(count);
      const result = await site.all(tool);
      expect([count, resultOf(result)]).toEqual([count, rows]);
      expect(noticeOf(result)).toMatch(new RegExp(`^${count} rows in`));
    }
  });

  it.each(['post_by_cursor', 'post_by_offset', 'get_articles_by_page'])(
    'reads %s',
    async (tool) => {
      expect(resultOf(await site.all(tool))).toEqual(rows);
    },
  );

  it.each<[string, (q: any, items: unknown[], response: any) => unknown]>([
    ['a page count', (_, items) => ({ items, totalPages: Math.ceil(231 / 20) })],
    ['a link', (q, items, response) => (link(response, `page=${Number(q.page) + 1}`), items)],
    ['nothing', (_, items) => items],
  ])(
    'reads past the empty pages of a route that filters after paging, with %s',
    async (_, wrap) => {
      const isVisible = ({ id }: { id: number }) => id > 5 && (id <= 60 || id > 100);
      answer = (q, response) => wrap(q, page(q.page ?? 1, 20).filter(isVisible), response);
      expect(resultOf(await site.all('page_only'))).toEqual(rows.filter(isVisible));
    },
  );

  it('reads a route that gives its short last page again for any later one', async () => {
    answer = (q) => page(Math.min(q.page ?? 1, 3), 100);
    expect(resultOf(await site.all('paged'))).toEqual(rows);
  });

  it("reads Relay's edges, and knows a node that comes again under another cursor", async () => {
    const connection = (overlap: number) => (q: any) => {
      const from = q.after ? Number(q.after.slice(1)) : 0;
      const edges = slice(Math.max(from - overlap, 0), q.first).map((node, at) => ({
        cursor: `c${from + at + 1}`,
        node,
      }));
      const hasNextPage = from + edges.length < rows.length;
      return { edges, pageInfo: { hasNextPage, endCursor: edges.at(-1)?.cursor } };
    };
    answer = connection(0);
    expect(resultOf(await site.all('relay')).map(({ node }: any) => node)).toEqual(rows);
    answer = connection(1);
    expect(errorOf(await site.all('relay')).message).toMatch(/repeated 1 row/);
  });

  it('goes by an offset over rows with no id that differ in each answer', async () => {
    answer = (q) => slice(q.skip, q.take).map(({ id }) => ({ row: id, call: requests.length }));
    const result = resultOf(await site.all('skip_take'));
    expect(result.map(({ row }: any) => ({ id: row }))).toEqual(rows);
  });

  it('keeps a cursor that the tool requires, and every digit of a long one', async () => {
    const BASE = 2n ** 60n;
    answer = (q, response) => {
      const from = q.cursor === '*' ? 0 : Number(BigInt(q.cursor) - BASE);
      const next = from + 33 < rows.length ? BASE + BigInt(from + 33) : null;
      response.type('json');
      return `{"items":${JSON.stringify(slice(from, 33))},"nextCursor":${next}}`;
    };
    expect(resultOf(await site.all('required_cursor', { cursor: '*' }))).toEqual(rows);
  });

  it('states its evidence, and asks for no page that it does not need', async () => {
    rows = rowsUpTo(91);
    answer = (q, response) => (response.set('x-total-count', 91), page(q.page, 12));
    expect(noticeOf(await site.all('paged'))).toBe(
      "91 rows in 8 pages, matching the route's total.",
    );
    expect(requests).toHaveLength(8);
  });

  it('starts at the first page, whatever page the agent names', async () => {
    answer = (q) => ({ items: page(q.page, q.limit), total: rows.length });
    const result = await site.all('paged', { page: 3, limit: 5 });
    expect(resultOf(result)).toEqual(rows);
    expect(noticeOf(result)).toContain('Your "page" was not used');
  });

  it('leaves alone a page that names a record, and a size that is a filter', async () => {
    expect(resultOf(await site.all('get_wiki_by_page_comments', { page: '7' }))).toEqual([
      { id: 7 },
    ]);
    answer = (q) => (q.size && q.size !== '42' ? [] : page(q.page ?? 1, 20));
    for (const args of [{}, { size: 42 }])
      expect(resultOf(await site.all('page_size', args))).toEqual(rows);
  });

  it.each<[string, string, typeof answer, RegExp]>([
    [
      'a repeated row',
      'skip_take',
      (q) => slice(q.skip > 1 ? q.skip - 1 : q.skip, 50),
      /repeated 1 row/,
    ],
    ['a route that ignores page', 'paged', () => page(1, 20), /repeated 20 rows/],
    [
      'one that does so with a total',
      'paged',
      () => ({ items: page(1, 20), total: 231 }),
      /total is 231, but it gave 20/,
    ],
    [
      'a total that is too high',
      'paged',
      (q) => ({ items: page(q.page ?? 1, 100), total: 240 }),
      /total is 240/,
    ],
    [
      'a total that is too low',
      'paged',
      (q) => ({ items: page(q.page ?? 1, 100), total: 150 }),
      /total is 150/,
    ],
    [
      'a total that is the length of the only page',
      'limit_only',
      (q) => withOwnLength(slice(0, Math.min(q.limit, 200))),
      /full page/,
    ],
    [
      'such a total on a route that ignores page',
      'paged',
      (q) => withOwnLength(slice(0, q.limit)),
      /repeated 100 rows/,
    ],
    [
      "Elasticsearch's lower bound as a total",
      'skip_take',
      (q) => {
        if (q.skip >= 200) throw new BadRequestException('Result window is too large.');
        return { hits: { total: { value: 200, relation: 'gte' }, hits: slice(q.skip, q.take) } };
      },
      /window is too large/,
    ],
    ...[2, 3].map((broken): [string, string, typeof answer, RegExp] => [
      `a 404 for a record that page ${broken} of 3 refers to`,
      'paged',
      (q) => {
        if (Number(q.page) === broken) throw new NotFoundException('Author 7 not found.');
        return page(q.page, q.limit);
      },
      /next page failed: Author 7/,
    ]),
    [
      'such a 404 on a route that also ends with one',
      'skip_take',
      (q) => {
        if (q.skip === '200') throw new NotFoundException('Author 7 not found.');
        return orNotFound(slice(q.skip, q.take));
      },
      /next page failed: Author 7/,
    ],
    [
      'a 404 because the owner of the list was deleted',
      'paged',
      (q) => orNotFound(requests.length > 1 ? [] : page(q.page, q.limit)),
      /next page failed: No rows/,
    ],
    [
      'a 404 for a cursor after a full page',
      'cursor',
      (q) => ({ items: orNotFound(q.cursor ? [] : slice(0, 40)), cursor: 'c40' }),
      /next page failed: No rows/,
    ],
    ...['paged', 'skip_take'].map((tool): [string, string, typeof answer, RegExp] => [
      `a queue that loses its first row between the pages of ${tool}`,
      tool,
      (q) => {
        if (q.page === '2' || q.skip === '100') rows.shift();
        return q.page ? page(q.page, 100) : slice(q.skip ?? 0, 100);
      },
      /list changed/,
    ]),
    [
      "the deletion of the row that is Prisma's cursor",
      'prisma',
      (q) => {
        if (q.cursor === '200') rows = rows.filter(({ id }) => id !== 200);
        const at = rows.findIndex(({ id }) => id === Number(q.cursor));
        return q.cursor && at < 0 ? [] : slice(at + 1, q.take);
      },
      /list changed/,
    ],
    [
      'a 404 for a page that the route promised',
      'page_only',
      (q) => {
        if (q.page === '2') throw new NotFoundException('Gone.');
        return { items: page(1, 20), hasMore: true };
      },
      /next page failed: Gone/,
    ],
    [
      'a 404 for the last of the pages that it counts',
      'page_only',
      (q) => {
        if (q.page > 1) throw new NotFoundException('Gone.');
        return { items: page(1, 20), totalPages: 2 };
      },
      /has 2 pages/,
    ],
    ['a cursor that is no id', 'prisma', (q) => (q.cursor ? [] : slice(0, q.take)), /full page/],
    [
      'equal rows with no id',
      'page_only',
      (q) => page(q.page ?? 1, 20).map(({ id }) => ({ amount: id % 30 })),
      /have no id/,
    ],
    [
      'rows with no id that differ in each answer',
      'page_only',
      (q) => page(q.page ?? 1, 20).map(({ id }) => ({ url: `/${id}?call=${requests.length}` })),
      /differ in each answer/,
    ],
    [
      'a list that changes',
      'paged',
      (q) => ({ items: page(q.page, 100), total: 231 + Number(q.page) }),
      /total changed/,
    ],
    [
      'a total with no way to page',
      'plain',
      () => ({ items: page(1, 12), total: 231 }),
      /total is 231/,
    ],
    [
      'a flag with no way to page',
      'plain',
      () => ({ items: page(1, 12), has_more: true }),
      /has more/,
    ],
    [
      'a link with no argument for it',
      'plain',
      (_, response) => (link(response, 'page=2'), page(1, 12)),
      /has more/,
    ],
    [
      'a list that starts at its last page',
      'plain',
      () => ({ edges: slice(211, 20), pageInfo: { hasNextPage: false, hasPreviousPage: true } }),
      /has more/,
    ],
    ['a limit that is full', 'limit_only', (q) => slice(0, Math.min(q.limit, 200)), /full page/],
    ['too many rows', 'paged', () => ({ items: page(1, 100), total: 100_001 }), /100000 rows/],
    ['a list with no end', 'page_only', (q) => [{ id: Number(q.page) }], /1000 pages/],
    [
      'a later page that fails',
      'paged',
      (q) => {
        if (q.page === '2') throw new BadRequestException('Broken.');
        return page(q.page, 100);
      },
      /After 100 rows in 1 page, the next page failed: Broken/,
    ],
  ])('is incomplete for %s', async (_, tool, respond, reason) => {
    answer = respond;
    expect(errorOf(await site.all(tool))).toMatchObject({
      code: 'incomplete',
      message: expect.stringMatching(reason),
    });
  });

  it.each<[string, string, typeof answer, RegExp]>([
    ['no sign of paging', 'plain', () => rows, /no sign of paging/],
    ['a guess that the route ignores', 'unknown', () => page(1, 20), /no sign of paging/],
    ['only a limit', 'limit_only', (q) => slice(0, q.limit), /nothing proves/],
    ['paging: false', 'whole', () => ({ items: rows, total: 9999 }), /whole/],
    ['a record', 'plain', () => ({ id: 1, total: 50, lines: page(1, 3) }), /one record.*lines/],
    ['several lists', 'plain', () => ({ users: rows, groups: page(1, 2) }), /other lists.*groups/],
    ['an empty list beside another', 'plain', () => ({ users: [], roles: ['a'] }), /roles.*users/],
    ['a tree', 'plain', () => [{ id: 1, children: page(1, 2) }], /top of a tree/],
  ])('says what it knows of %s', async (_, tool, respond, notice) => {
    answer = respond;
    expect(noticeOf(await site.all(tool))).toMatch(notice);
  });

  it('refuses an answer with no list, and a tool that needs approval', async () => {
    answer = () => ({ id: 1, name: 'Ada' });
    expect(errorOf(await site.all('plain')).message).toMatch(/has no list.*id, name/);
    requests = [];
    expect(errorOf(await site.all('approved')).message).toMatch(/approval/);
    expect(requests).toEqual([]);
  });

  it('pages by what hide removes, and never shows it', async () => {
    answer = (q) => ({
      items: page(q.page, 100).map(({ id }) => ({ id, kind: 'same' })),
      meta: { total: 231 },
    });
    const result = await site.all('hiding');
    expect(resultOf(result)).toEqual(rows.map(() => ({ kind: 'same' })));
    expect(noticeOf(result)).toMatch(/matching the route's total.*removed keys/);
  });

  it('applies find, fields and offset to all rows, and continues with all', async () => {
    answer = (q) => ({
      items: page(q.page, 100).map(({ id }) => ({ id, name: `row ${id}` })),
      total: 231,
    });
    expect(resultOf(await site.all('paged', {}, { find: 'row 23', fields: ['id'] }))).toEqual([
      { id: 23 },
      { id: 230 },
      { id: 231 },
    ]);

    const small = await startJobs({ controllers, mcp: { resultBudget: 1500 } });
    const seen = [];
    let next: any = { name: 'paged', all: true };
    for (let turn = 0; next && turn < 20; turn++) {
      const result: any = await small.client.callTool({ name: 'call_read_tool', arguments: next });
      expect(noticeOf(result)).toContain('231 rows in 3 pages');
      seen.push(...resultOf(result).map(({ id }: any) => ({ id })));
      next = result.structuredContent.next;
    }
    expect(seen).toEqual(rows);

    answer = () => Promise.reject(new BadRequestException('Broken. '.repeat(1000)));
    expect(JSON.stringify(errorOf(await small.all('plain'))).length).toBeLessThan(1500);
  });

  it('takes fields and at that start at the envelope of one page', async () => {
    const orders = rows.map(({ id }) => ({ id, lines: [{ id: 0 }] }));
    answer = () => ({ data: { orders }, total: 231 });
    for (const selection of [
      { fields: ['data.orders.id', 'total'] },
      { fields: ['data.orders[].id'] },
      { at: 'data.orders', fields: ['id'] },
    ])
      expect(resultOf(await site.all('plain', {}, selection))).toEqual(rows);

    // Here `lines` is also a key of the rows, and so means that.
    answer = () => ({ lines: orders.slice(0, 1) });
    const result = await site.all('plain', {}, { fields: ['lines.id'] });
    expect(resultOf(result)).toEqual([{ lines: [{ id: 0 }] }]);
  });

  it('never gives a short list, whatever the route does to its pages', async () => {
    const route = fc.record({
      count: fc.nat(260),
      cap: fc.constantFrom(7, 20, 50, 100),
      first: fc.constantFrom(0, 1),
      hasTotal: fc.boolean(),
      overlap: fc.constantFrom(0, 0, 1),
    });
    await fc.assert(
      fc.asyncProperty(route, async ({ count, cap, first, hasTotal, overlap }) => {
        rows = rowsUpTo(count);
        answer = (q) => {
          const size = Math.min(q.limit, cap);
          const items = slice(Math.max(((q.page ?? first) - first) * (size - overlap), 0), size);
          return hasTotal ? { items, total: count } : items;
        };
        const result = await site.all('paged');
        if (overlap && result.isError) expect(errorOf(result).code).toBe('incomplete');
        else expect(resultOf(result)).toEqual(rows);
      }),
      { seed: 26, numRuns: 60 },
    );
  });

  it('reads any mix of the usual habits of a route', async () => {
    const route = fc.record({
      count: fc.oneof(fc.nat(260), fc.constantFrom(0, 1, 12, 24, 50, 100, 101, 200)),
      tool: fc.constantFrom('paged', 'required', 'skip_take', 'page_or_offset'),
      cap: fc.constantFrom(12, 25, 50, 100, 1000),
      first: fc.constantFrom(0, 1),
      total: fc.constantFrom(undefined, 'total', 'count', 'own length'),
      flag: fc.constantFrom(undefined, 'exact', 'by length', 'page count'),
      pastTheEnd: fc.constantFrom('empty', '404'),
    });
    await fc.assert(
      fc.asyncProperty(route, async ({ count, tool, cap, first, total, flag, pastTheEnd }) => {
        rows = rowsUpTo(count);
        answer = (q) => {
          const asked = Number(q.limit ?? q.size ?? q.take ?? 10);
          const size = Math.min(asked, cap);
          const from = Number(q.skip ?? Math.max((q.page ?? first) - first, 0) * size);
          const items = slice(from, size);
          if (from > 0 && items.length === 0 && pastTheEnd === '404' && flag !== 'by length')
            throw new NotFoundException();
          return {
            items,
            ...(total === 'own length' ? withOwnLength(items) : total && { [total]: count }),

            ...(flag === 'exact' && { hasMore: from + size < count }),
            ...(flag === 'by length' && { hasMore: items.length === asked }),
            ...(flag === 'page count' && { totalPages: Math.ceil(count / size) }),
          };
        };
        expect(resultOf(await site.all(tool))).toEqual(rows);
      }),
      { seed: 26, numRuns: 150 },
    );
  });

  it('does not take the loss of access for the end of the list', async () => {
    let calls = 0;
    answer = (q) => page(q.page ?? 1, 20);
    const authorize = ({ tool }: any) => ({
      subject: 'ada',
      ...(tool === 'page_only' && ++calls > 2 && { tools: ['paged'] }),
    });
    const guarded = await startJobs({ controllers, mcp: { authorizer: { authorize } } });
    expect(errorOf(await guarded.all('page_only')).code).toBe('incomplete');
  });

  it("takes the module's paging where it fits, and stops the boot for a tool's that does not", async () => {
    answer = (q) => ({ out: slice((q.p ?? 0) * 50, 50), of: rows.length });
    const shared = await startJobs({
      controllers: [ListsController, view('list', { query: numbers('p') })],
      mcp: { paging: { page: 'p', total: 'of' } },
    });
    for (const tool of ['list', 'post_by_offset'])
      expect(resultOf(await shared.all(tool))).toEqual(rows);

    const wrong = view('list', { query: PAGE, paging: { page: 'p' } });
    await expect(startApp({ controllers: [wrong] })).rejects.toThrow(
      /ViewController\.list.*`paging.page` names "p".*page, limit/,
    );
  });
});

describe('all, with the real packages', () => {
  const Row = new EntitySchema<any>({
    name: 'Row',
    columns: { id: { type: Number, primary: true } },
  });
  const database = new DataSource({ type: 'sqljs', entities: [Row], synchronize: true });
  const expected = rowsUpTo(143);
  const byPage: any = { sortableColumns: ['id'], defaultSortBy: [['id', 'ASC']], maxLimit: 30 };
  const byCursor: any = { ...byPage, paginationType: PaginationType.CURSOR };

  @Controller()
  class PackagesController {
    @Get('paginate')
    @McpTool({ name: 'nestjs-paginate' })
    @ApiPaginationQuery(byPage)
    pages(@Paginate() query: PaginateQuery) {
      return paginate(query, database.getRepository(Row), byPage);
    }

    @Get('paginate-cursor')
    @McpTool({
      name: 'nestjs-paginate-by-cursor',
      query: z.object({ cursor: z.string(), limit: z.number() }).partial(),
    })
    cursors(@Paginate() query: PaginateQuery) {
      return paginate(query, database.getRepository(Row), byCursor);
    }

    @Get('typeorm')
    @McpTool({ name: 'nestjs-typeorm-paginate' })
    typeorm(@Query('page') page = 1, @Query('limit') limit = 10) {
      return paginateRepository(database.getRepository(Row) as any, {
        page,
        limit: Math.min(limit, 40),
        route: '/typeorm',
      });
    }

    @Get('uncounted')
    @McpTool({ name: 'nestjs-typeorm-paginate-uncounted' })
    uncounted(@Query('page') page = 1, @Query('limit') limit = 10) {
      return paginateRepository(database.getRepository(Row) as any, {
        page,
        limit,
        countQueries: false,
      });
    }
  }

  class Service extends (CrudService as any) {
    getMany({ parsed, options }: CrudRequest) {
      const take = this.getTake(parsed, options.query);
      const skip = this.getSkip(parsed, take) ?? 0;
      const data = expected.slice(skip, skip + take);
      return this.decidePagination(parsed, options)
        ? this.createPageInfo(data, expected.length, take, skip)
        : data;
    }
  }

  function crud(name: string, query: any) {
    @Crud({ model: { type: class Company {} }, query: { maxLimit: 25 } })
    @Controller(name)
    class CrudController {
      service = new Service();
    }
    return {
      type: CrudController,
      tool: routeTool(CrudController as any, 'getManyBase', { name, query }),
    };
  }

  let site: Awaited<ReturnType<typeof startJobs>>;
  beforeAll(async () => {
    // sql.js warns at each row of a query by cursor.
    jest.spyOn(console, 'warn').mockImplementation();
    await database.initialize();
    await database.getRepository(Row).insert(rowsUpTo(143));
    const cruds = [crud('crud', numbers('page', 'offset', 'limit')), crud('crud-by-page', PAGE)];
    site = await startJobs({
      controllers: [PackagesController, ...cruds.map(({ type }) => type)],
      mcp: { tools: cruds.map(({ tool }) => tool) },
    });
  });
  afterAll(() => database.destroy());

  it.each([
    'nestjs-paginate',
    'nestjs-paginate-by-cursor',
    'nestjs-typeorm-paginate',
    'nestjs-typeorm-paginate-uncounted',
    'crud',
    'crud-by-page',
  ])('reads %s', async (tool) => {
    expect(resultOf(await site.all(tool))).toEqual(expected);
  });
});
