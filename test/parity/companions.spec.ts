import { Body, Controller, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { APP_INTERCEPTOR, APP_PIPE } from '@nestjs/core';
import { McpTool } from 'nestjs-mcp-controllers';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import { ApiPaginationQuery, Paginate, paginate, type PaginateQuery } from 'nestjs-paginate';
import {
  createZodDto,
  ZodSerializerDto,
  ZodSerializerInterceptor,
  ZodValidationPipe,
} from 'nestjs-zod';
import { DataSource, EntitySchema } from 'typeorm';
import { z } from 'zod';
import { errorOf, resultOf } from '../support/app.js';
import { platforms, start } from './companions.js';

describe.each(platforms)('nestjs-paginate on $name', ({ adapter, setup }) => {
  const Cat = new EntitySchema<any>({
    name: 'Cat',
    columns: {
      id: { type: Number, primary: true },
      name: { type: String },
      age: { type: Number },
      home: { type: String },
    },
  });
  const config: any = {
    sortableColumns: ['id', 'name', 'age'],
    searchableColumns: ['name', 'home'],
    filterableColumns: { age: true, home: true },
    select: ['id', 'name', 'age', 'home'],
    relativePath: true,
  };
  const database = new DataSource({ type: 'sqljs', entities: [Cat], synchronize: true });
  const find = (query: PaginateQuery) => paginate(query, database.getRepository(Cat), config);

  @Controller('cats')
  class CatsController {
    @Get()
    @McpTool({ name: 'cats' })
    @ApiPaginationQuery(config)
    list(@Paginate() query: PaginateQuery) {
      return find(query);
    }

    @Get('mine')
    @McpTool({ name: 'mine', fixed: { 'filter.home': 'Oslo' } })
    @ApiPaginationQuery(config)
    mine(@Paginate() query: PaginateQuery) {
      return find(query);
    }

    @Get('open')
    @McpTool({ name: 'open', fixed: { 'filter.home': 'Oslo' } })
    open(@Paginate() query: PaginateQuery, @Query() _all: object) {
      return find(query);
    }

    @Get('bare')
    @McpTool({ name: 'bare' })
    bare(@Paginate() query: PaginateQuery) {
      return find(query);
    }
  }

  let server: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    await database.initialize();
    await database.getRepository(Cat).save(
      ['Milo', 'Luna', 'Simba', 'Nala'].map((name, index) => ({
        id: index + 1,
        name,
        age: index + 2,
        home: index % 2 ? 'Oslo' : 'Rome',
      })),
    );
    server = await start({ adapter, setup, controllers: [CatsController] });
  });
  afterAll(() => database.destroy());
  const names = async (tool: string, args: object) =>
    resultOf(await server.call(tool, args)).data.map(({ name }: any) => name);

  it('answers as HTTP does', async () => {
    const get = (args: object, query: string) => ({
      tool: 'cats',
      arguments: { ...args },
      request: { url: `/cats?${query}` },
      status: 200,
    });
    await checkHttpParity(server.app, [
      get({ page: 2, limit: 3 }, 'page=2&limit=3'),
      get({ sortBy: ['age:DESC'] }, 'sortBy=age:DESC'),
      get(
        { sortBy: ['name:ASC', 'id:DESC'], select: 'id,name' },
        'sortBy=name:ASC&sortBy=id:DESC&select=id,name',
      ),
      get(
        { 'filter.age': ['$gte:3', '$lt:5'], 'filter.home': '$in:Oslo,Rome' },
        'filter.age=$gte:3&filter.age=$lt:5&filter.home=$in:Oslo,Rome',
      ),
      get({ search: 'la', searchBy: ['name'] }, 'search=la&searchBy=name'),
    ]);
    expect(
      await names('cats', { 'filter.age': ['$gte:3', '$lt:5'], sortBy: ['age:DESC'] }),
    ).toEqual(['Simba', 'Luna']);
  });

  it.each(['mine', 'open'])('keeps a fixed filter, whose key has a dot in it: %s', async (tool) => {
    expect(await names(tool, { 'filter.age': ['$gt:1'] })).toEqual(['Luna', 'Nala']);
    for (const args of [
      { 'filter.home': ['Rome'] },
      { filter_home: 'Rome' },
      { filter: { home: 'Rome' } },
    ]) {
      expect(errorOf(await server.call(tool, args)).message).toMatch(
        /cannot be set|Unknown argument/,
      );
    }
  });

  it('warns that a dotted name is one key, where nothing describes it', () => {
    const lines = server.logs.warn.filter((line) => line.includes('as one query key'));
    expect(lines).toEqual([expect.stringMatching(/CatsController\.open.*"filter\[home\]"/s)]);
    expect(lines[0]).not.toContain('CatsController.mine');
  });

  it('warns of the one route whose query nothing describes', () => {
    const lines = server.logs.warn.filter((line) => line.includes('custom decorator'));
    expect(lines).toEqual([expect.stringMatching(/CatsController\.bare.*`query`/s)]);
    expect(lines[0]).not.toMatch(/CatsController\.(list|mine)/);
  });
});

describe.each(platforms)('nestjs-zod on $name', ({ adapter, setup }) => {
  const postSchema = z.object({
    title: z.string().min(3),
    summary: z.string().nullish(),
    status: z.enum(['draft', 'live']).default('draft'),
    meta: z.object({ cover: z.string().optional(), words: z.number().int().optional() }).optional(),
  });
  class CreatePostDto extends createZodDto(postSchema) {}
  class UpdatePostDto extends createZodDto(postSchema.partial()) {}
  class IdDto extends createZodDto(z.object({ id: z.coerce.number().int() })) {}
  class SearchDto extends createZodDto(
    z.object({
      page: z.coerce.number().min(1).default(1),
      live: z.stringbool().optional(),
      tags: z.array(z.string()).optional(),
    }),
  ) {}
  class TitleDto extends createZodDto(postSchema.pick({ title: true })) {}

  @Controller('posts')
  class PostsController {
    @Get()
    @McpTool({ name: 'search' })
    search(@Query() query: SearchDto) {
      return query;
    }

    @Post()
    @McpTool({ name: 'create' })
    create(@Body() dto: CreatePostDto) {
      return dto;
    }

    @Patch(':id')
    @McpTool({ name: 'update', omit: ['meta.cover'] })
    update(@Param() { id }: IdDto, @Body() dto: UpdatePostDto) {
      return { id, dto };
    }

    @Get(':id')
    @McpTool({ name: 'read', output: TitleDto })
    @ZodSerializerDto(TitleDto)
    read(@Param() _params: IdDto) {
      return { title: 'Hello', secret: 'hidden' };
    }
  }

  let server: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    const providers = [
      { provide: APP_PIPE, useClass: ZodValidationPipe },
      { provide: APP_INTERCEPTOR, useClass: ZodSerializerInterceptor },
    ];
    server = await start({ adapter, setup, providers, controllers: [PostsController] });
  });

  it('answers as HTTP does', async () => {
    const create = (body: any, status: number) => ({
      tool: 'create',
      arguments: body,
      request: { method: 'POST', url: '/posts', body },
      status,
    });
    await checkHttpParity(server.app, [
      create({ title: 'Hello', summary: null, meta: { words: 3 } }, 201),
      create({ title: 'Hello', meta: { wrods: 3 } }, 201),
      create({ title: 'No', status: 'gone' }, 400),
      {
        tool: 'search',
        arguments: { page: 2, live: false, tags: ['a', 'b'] },
        request: { url: '/posts?page=2&live=false&tags=a&tags=b' },
        status: 200,
      },
      { tool: 'search', arguments: { page: 0 }, request: { url: '/posts?page=0' }, status: 400 },
      {
        tool: 'update',
        arguments: { id: 7, summary: null },
        request: { method: 'PATCH', url: '/posts/7', body: { summary: null } },
        status: 200,
      },
      { tool: 'read', arguments: { id: 7 }, request: { url: '/posts/7' }, status: 200 },
    ]);
  });

  it('tells of a key that Zod strips, and refuses one that is omitted', async () => {
    const { structuredContent } = await server.call('create', {
      title: 'Hello',
      meta: { wrods: 3 },
    });
    expect(structuredContent.notice).toBe(
      'The app ignores "meta.wrods". The fields there are: cover, words.',
    );
    expect(errorOf(await server.call('update', { id: 7, meta: { cover: 'a' } })).message).toContain(
      '"meta.cover" cannot be set',
    );
  });
});
