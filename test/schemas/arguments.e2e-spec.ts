import {
  Body,
  Controller,
  Get,
  NotFoundException,
  Param,
  ParseArrayPipe,
  ParseDatePipe,
  ParseIntPipe,
  Patch,
  Post,
  Put,
  Query,
  UseGuards,
  ValidationPipe,
} from '@nestjs/common';
import { Transform, Type } from 'class-transformer';
import * as v from 'class-validator';
import { McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { adapters, express, isExpress4, nestMajor } from '../support/adapters.js';
import { errorOf, resultOf, startApp, textOf } from '../support/app.js';

const validating = (app: any) =>
  app.useGlobalPipes(new ValidationPipe({ transform: true, whitelist: true }));
const hundred = Array.from({ length: 100 }, (_, index) => index);
const UNICODE = 'naïve 日本語 😀 a&b=c+d%20#?';

class SearchDto {
  @v.IsOptional() @Transform(({ value }) => value === 'true') @v.IsBoolean() archived?: boolean;
  @v.IsOptional() @Type(() => Date) @v.IsDate() since?: Date;
  @v.IsOptional() @v.IsString() q?: string;
  @v.IsOptional() @v.IsArray() @v.IsString({ each: true }) tags?: string[];
}
class CategoryDto {
  @v.Matches(/^\p{L}+$/u) name!: string;
  @v.IsOptional() @v.ValidateNested() @Type(() => CategoryDto) children?: CategoryDto[];
}
class ItemDto {
  @v.IsInt() id!: number;
  @v.IsOptional() @v.Matches(/^(?=.*\d)/) password?: string;
  @v.IsOptional() @v.IsString() note?: string;
  @v.IsOptional() @v.IsString() owner?: string;
}

describe.each(adapters)('arguments on $name', (adapter) => {
  const seenByGuard: unknown[] = [];
  const guard = {
    canActivate: (context: any) => !!seenByGuard.push(context.switchToHttp().getRequest().body),
  };
  const Row = z.object({ id: z.number(), note: z.string().optional(), at: z.date() });

  @Controller()
  class Shop {
    @Get('search')
    @McpTool({ name: 'search' })
    search(@Query() query: SearchDto) {
      return query;
    }

    @Get('parsed')
    @McpTool({ name: 'parsed' })
    parsed(
      @Query('ids', new ParseArrayPipe({ items: Number, optional: true })) ids?: number[],
      @Query('at', ...(nestMajor === 10 ? [] : [new ParseDatePipe({ optional: true })])) at?: Date,
    ) {
      return { ids, at };
    }

    @Post('categories')
    @UseGuards(guard)
    @McpTool({ name: 'categorize' })
    categorize(@Body() dto: CategoryDto) {
      return dto;
    }

    @Put('items/:id')
    @McpTool({ name: 'replace' })
    replace(@Param('id', ParseIntPipe) id: number, @Body() dto: ItemDto) {
      return { id, dto };
    }

    @Post('items')
    @McpTool({ name: 'bulk', fixed: { owner: ({ subject }) => subject } })
    bulk(@Body(new ParseArrayPipe({ items: ItemDto })) items: ItemDto[]) {
      return items;
    }

    @Patch('items/:key')
    @McpTool({ name: 'patch', nullable: ['note'], omit: ['owner'] })
    patch(@Param('key', ParseIntPipe) key: number, @Body() dto: ItemDto) {
      return { key, dto };
    }

    @Post('rows/:kind')
    @McpTool({ name: 'write', output: Row })
    write(@Param('kind') kind: string) {
      if (kind === 'missing') throw new NotFoundException('No such row');
      return { id: kind === 'good' ? 1 : 'one', note: null, at: new Date(0), extra: true };
    }
  }

  let server: Awaited<ReturnType<typeof startApp>>;
  let call: (name: string, args?: any) => Promise<any>;
  beforeAll(async () => {
    server = await startApp({ adapter, controllers: [Shop], setup: validating });
    const client = await server.connect();
    await client.listTools();
    call = (name, args) => client.callTool({ name, arguments: args });
  });

  // A nested parser makes an object of a longer list, over REST too.
  const many = isExpress4(adapter) ? hundred.slice(0, 20) : hundred;
  it.each<[string, string, object | undefined, string]>([
    ['no arguments', 'search', undefined, ''],
    ['true', 'search', { archived: true }, 'archived=true'],
    ['false', 'search', { archived: false }, 'archived=false'],
    ['a date', 'search', { since: '2026-01-31T10:00:00+02:00' }, 'since=2026-01-31T08:00:00Z'],
    ['Unicode', 'search', { q: UNICODE }, new URLSearchParams({ q: UNICODE }).toString()],
    ['nulls', 'search', { q: null, tags: null }, ''],
    ['an empty list', 'search', { tags: [] }, ''],
    ['a list as JSON text', 'search', { tags: '["a","b,c"]' }, 'tags=a&tags=b,c'],
    [
      `${many.length} elements`,
      'search',
      { tags: many.map(String) },
      `tags=${many.join('&tags=')}`,
    ],
    ['no element for a pipe', 'parsed', { ids: [] }, ''],
    ['one element for a pipe', 'parsed', { ids: [7] }, 'ids=7'],
    ['100 elements for a pipe', 'parsed', { ids: hundred }, `ids=${hundred.join()}`],
    ['a date for a pipe', 'parsed', { at: '2026-01-31' }, 'at=2026-01-31'],
  ])('gives the handler what REST gives it: %s', async (_, name, args, query) => {
    const response = await fetch(`${server.origin}/${name}?${query}`);
    expect(response.status).toBe(200);
    expect(resultOf(await call(name, args))).toEqual(await response.json());
  });

  const itOnFlatParser = isExpress4(adapter) ? it.skip : it;
  itOnFlatParser(
    'says how to get a list of one past a flat parser, which REST cannot either',
    async () => {
      expect((await fetch(`${server.origin}/search?tags=a`)).status).toBe(400);
      expect(textOf(await call('search', { tags: ['a'] }))).toContain('send the element twice');
    },
  );

  it('reads JSON text back before guards run', async () => {
    await call('categorize', { name: 'a', children: '[{"name":"b","children":null}]' });
    expect(seenByGuard.at(-1)).toEqual({ name: 'a', children: [{ name: 'b' }] });
  });

  it('lets the pipe validate deeper than the schema goes, and rules that it only describes', async () => {
    const tree = (name: string) =>
      hundred.slice(0, 6).reduce((child: object) => ({ name: 'é', children: [child] }), { name });
    expect(resultOf(await call('categorize', tree('ß')))).toEqual(tree('ß'));
    expect(errorOf(await call('categorize', tree('1'))).status).toBe(400);
    expect(textOf(await call('patch', { key: 1, id: 1, password: 'x' }))).toContain(
      'password must match',
    );
  });

  it('drops nothing when the path and the body share a name, or the body is a list', async () => {
    expect(resultOf(await call('replace', { params: { id: '1' }, body: { id: 2 } }))).toEqual({
      id: 1,
      dto: { id: 2 },
    });
    expect(resultOf(await call('bulk', { body: [{ id: 1 }, { id: 2 }] }))).toEqual([
      { id: 1, owner: 'anonymous' },
      { id: 2, owner: 'anonymous' },
    ]);
  });

  it('erases only the fields that are nullable', async () => {
    const result = await call('patch', { key: 1, id: 2, note: null, password: null });
    expect(resultOf(result).dto).toEqual({ id: 2, note: null });
  });

  it('names every problem at once, so that one retry succeeds', async () => {
    for (const extra of [{}, { owner: 'eve' }]) {
      const text = textOf(await call('patch', { key: 'x', note: 5, ...extra }));
      for (const name of ['key', 'id', 'note', ...Object.keys(extra)]) {
        expect(text).toContain(`\\"${name}\\"`);
      }
    }
    expect(resultOf(await call('patch', { key: 1, id: 2, note: '5' })).key).toBe(1);
  });

  it('returns an entity with an extra column, a null and a Date as it is', async () => {
    expect(resultOf(await call('write', { kind: 'good' }))).toEqual({
      id: 1,
      note: null,
      at: '1970-01-01T00:00:00.000Z',
      extra: true,
    });
  });

  it('says that the action ran when its result does not fit, and logs why', async () => {
    const { message } = errorOf(await call('write', { kind: 'bad' }));
    expect(message).toMatch(/\bran\b|did run/);
    expect(message).not.toContain('must be number');
    expect(server.logs.error.join()).toContain('/result/id must be number');
  });

  it("shows the handler's own error, not one about the output schema", async () => {
    expect(errorOf(await call('write', { kind: 'missing' }))).toMatchObject({
      status: 404,
      message: 'No such row',
    });
  });
});

describe("Express's extended query parser", () => {
  @Controller()
  class Echo {
    @Get('echo')
    @McpTool({ name: 'echo', query: z.object({ ids: z.array(z.string()), where: z.any() }) })
    echo(@Query() query: any) {
      return query;
    }

    @Get('parsed')
    @McpTool({ name: 'parsed' })
    parsed(@Query('ids', new ParseArrayPipe({ items: Number })) ids: number[]) {
      return ids;
    }

    @Get('search')
    @McpTool({ name: 'search' })
    search(@Query() _query: SearchDto) {}
  }

  let origin: string;
  let call: (name: string, args: any) => Promise<any>;
  beforeAll(async () => {
    const setup = (app: any) => validating(app).set('query parser', 'extended');
    const server = await startApp({ adapter: express, controllers: [Echo], setup });
    const client = await server.connect();
    origin = server.origin;
    call = (name, args) => client.callTool({ name, arguments: args });
  });

  it.each([1, 20])('gets objects, and a list of %i, as they were sent', async (length) => {
    const args = { ids: hundred.slice(0, length).map(String), where: { a: [{ b: UNICODE }] } };
    expect(resultOf(await call('echo', args))).toEqual(args);
  });

  it('treats a list of 100 as it does over REST, and the error says why', async () => {
    const response = await fetch(`${origin}/echo?ids[]=${hundred.join('&ids[]=')}`);
    expect(resultOf(await call('echo', { ids: hundred }))).toEqual(await response.json());
    expect(textOf(await call('search', { tags: hundred.map(String) }))).toContain('at most 20');
  });

  it('gets a list of 100 to a ParseArrayPipe', async () => {
    expect(resultOf(await call('parsed', { ids: hundred }))).toEqual(hundred);
  });
});

describe('the boot', () => {
  it('fails on a schema that cannot be converted, and names the tool', async () => {
    @Controller()
    class Events {
      @Post()
      @McpTool({ body: z.object({ at: z.date() }) })
      create(@Body() _body: unknown) {}
    }
    await expect(startApp({ controllers: [Events] })).rejects.toThrow(
      /Events\.create.*inputJsonSchema/,
    );
  });

  it('warns once of a property of unknown shape, and the tool works', async () => {
    class ImportDto {
      @v.IsArray() rows!: object[];
    }
    @Controller()
    class Imports {
      @Post('imports')
      @McpTool({ name: 'import', description: 'Import rows.' })
      run(@Body() dto: ImportDto) {
        return dto;
      }
    }
    const { logs, connect } = await startApp({ controllers: [Imports], setup: validating });
    expect(logs.warn.filter((line) => line.includes('ImportDto.rows'))).toHaveLength(1);
    const args = { rows: [{ a: 1 }] };
    expect(resultOf(await (await connect()).callTool({ name: 'import', arguments: args }))).toEqual(
      args,
    );
  });
});
