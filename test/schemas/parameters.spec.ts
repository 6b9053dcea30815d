import * as nest from '@nestjs/common';
import { Body, Param, Query } from '@nestjs/common';
import { Expose } from 'class-transformer';
import { IsInt, IsOptional, IsString, MinLength } from 'class-validator';
import { z } from 'zod';
import { nestMajor } from '../support/adapters.js';
import { bodySignature, inputSignature, problemsOf, signatureOf } from './signatures.js';

enum Sort {
  New = 'new',
  Old = 'old',
}
class ItemDto {
  @IsInt() id!: number;
  @IsOptional() @MinLength(2) name?: string;
}

describe("Nest's pipes", () => {
  it('give each parameter its type, its default and whether it is required', async () => {
    class Items {
      run(
        @Param('id', new nest.ParseUUIDPipe({ version: '4' })) _id: string,
        @Query('int', nest.ParseIntPipe) _int: number,
        @Query('float', new nest.ParseFloatPipe({ optional: true })) _float: unknown,
        @Query('flag', new nest.DefaultValuePipe(false), nest.ParseBoolPipe) _flag: unknown,
        @Query('sort', new nest.ParseEnumPipe(Sort)) _sort: Sort,
        @Query('ids', new nest.ParseArrayPipe({ items: Number })) _ids: number[],
        @Query(
          'since',
          ...(nestMajor === 10
            ? []
            : [new nest.ParseDatePipe({ optional: true, default: () => new Date() })]),
        )
        _since: Date,
        @Query('page', new nest.DefaultValuePipe(1)) _page = 1,
        @Query('q') _q?: string,
        @Query('order') _order?: Sort,
      ) {}
    }
    const { schema, warnings } = await signatureOf(Items, { path: '/:id' });
    expect(schema.properties).toEqual({
      id: { type: 'string', format: 'uuid', description: 'Version 4.' },
      int: { type: 'integer' },
      float: { type: 'number' },
      flag: { type: 'boolean', default: false },
      sort: { type: 'string', enum: ['new', 'old'] },
      ids: { type: 'array', items: { type: 'number' } },
      since: { type: 'string', format: 'date-time' },
      page: { type: 'number', default: 1 },
      q: { type: 'string' },
      order: { type: 'string' },
    });
    expect(schema.required).toEqual(['id', 'int', 'sort', 'ids']);
    expect(warnings).toEqual([]);
  });

  it('apply from the method and the class too', async () => {
    @nest.UsePipes(new nest.ValidationPipe({ skipMissingProperties: true }))
    class Lenient {
      run(@Body() _body: ItemDto) {}
    }
    class Numeric {
      @nest.UsePipes(nest.ParseIntPipe)
      run(@Query('n') _n: unknown) {}
    }
    expect((await signatureOf(Lenient)).schema.required).toBeUndefined();
    expect((await signatureOf(Numeric)).properties.n).toEqual({ type: 'integer' });
  });

  it('publish an id, not the entity that a pipe loads by it', async () => {
    class LoadPipe {
      transform() {}
    }
    class Items {
      run(@Param('id', LoadPipe) _item: ItemDto, @nest.Req() _request: unknown) {}
    }
    const { properties } = await signatureOf(Items, { path: '/:id/:unread' });
    expect(properties).toEqual({ id: { type: 'string' }, unread: { type: 'string' } });
  });
});

describe('the layout of arguments', () => {
  it('is nested when names collide, and drops nothing', async () => {
    class Items {
      run(@Param('id') _id: string, @Body() _body: ItemDto) {}
    }
    const { schema, bind } = await signatureOf(Items, { path: '/:id' });
    expect(schema.required).toEqual(['params', 'body']);
    expect(await bind({ params: { id: 'a' }, body: '{"id":2,"name":null}' })).toEqual({
      params: { id: 'a' },
      query: '',
      body: { id: 2 },
      notices: [expect.stringContaining('"body.name"')],
      headers: {},
    });
    expect(await problemsOf(bind({ id: 'a', body: { id: 1, nmae: 'x' } }))).toEqual([
      'Unknown argument "body.nmae". Valid arguments: body.id, body.name.',
      'Unknown argument "id". Valid arguments: params, body.',
      '"params.id" is required.',
      '"params" is required.',
    ]);
  });

  it('is nested for a body that is a list, and on request', async () => {
    class Items {
      run(@Body(new nest.ParseArrayPipe({ items: ItemDto })) _body: ItemDto[]) {}
    }
    const { properties, bind } = await signatureOf(Items);
    expect(properties.body.items.required).toEqual(['id']);
    expect((await bind({ body: [{ id: 1, name: null }] })).body).toEqual([{ id: 1 }]);
    expect(await problemsOf(bind({}))).toEqual(['"body" is required.']);
    expect((await bodySignature(ItemDto, { arguments: 'nested' })).schema.required).toEqual([
      'body',
    ]);
  });

  it('gathers a body that is read by key, for a standalone tool too', async () => {
    class Items {
      run(@Body('note') _note: string, @Body('item') _item: ItemDto, @Query('q') _q: string) {}
    }
    const { schema, bind } = await signatureOf(Items, { path: null });
    expect(Object.keys(schema.properties)).toEqual(['note', 'item']);
    expect(schema.required).toEqual(['item']);
    expect((await bind({ note: 'a' })).body).toEqual({ note: 'a' });
  });

  it('is an empty object, with no body, for a tool that takes nothing', async () => {
    const { schema, bind } = await inputSignature(undefined);
    expect(schema).toEqual({ type: 'object', properties: {} });
    expect((await bind(null)).body).toBeUndefined();
    expect(await problemsOf(bind({ a: 1 }))).toEqual([
      'Unknown argument "a". This tool takes no arguments.',
    ]);
  });

  it('passes any argument to a body of unknown shape, with one warning', async () => {
    class Items {
      run(@Param('id') _id: string, @Body() _body: { a: number }) {}
    }
    const { warnings, bind } = await signatureOf(Items, { path: '/:id' });
    expect(warnings).toEqual([expect.stringMatching(/@Body\(\) of Items\.run is unknown.*`body`/)]);
    expect((await bind({ id: 1, a: 0, b: null, c: { d: null } })).body).toEqual({
      a: 0,
      c: { d: null },
    });
  });

  it('gives an alias to a name that hosts refuse, at any depth, and maps it back', async () => {
    const input = z.object({
      $top: z.number(),
      top: z.number(),
      größe: z.object({ 名前: z.string() }),
    });
    const { properties, bind, explain } = await inputSignature(input);
    const [, , outer] = Object.keys(properties);
    expect(properties.top_2).toEqual({ type: 'number', description: 'Stands for "$top".' });
    const args = { top_2: 1, top: 2, [outer!]: { field: 'a' } };
    expect((await bind(args)).body).toEqual({ $top: 1, top: 2, größe: { 名前: 'a' } });
    expect(await explain({ ...args, top_2: 'x' })).toContain('"top_2" must be a number.');
    expect(await problemsOf(bind({ ...args, $top: 3 }))).toEqual([
      expect.stringContaining('another name'),
    ]);
  });
});

describe('explain', () => {
  it("names every problem in the agent's names, and none that a URL would not show", async () => {
    class Dto {
      @Expose({ name: 'first_name' }) @MinLength(2) firstName!: string;
      @Expose({ name: 'last_name' }) @IsString() lastName!: string;
      @IsInt() age!: number;
    }
    class Items {
      run(
        @Param('id', nest.ParseIntPipe) _id: number,
        @Query('page', nest.ParseIntPipe) _page: number,
        @Query('q') _q: string,
        @Body() _body: Dto,
      ) {}
    }
    const { explain } = await signatureOf(Items, { path: '/:id' });
    expect(
      await explain({ id: 'x', page: '2', q: 5, first_name: 'a', last_name: 'b', age: null }),
    ).toEqual([
      '"age" is required.',
      '"id" must be an integer.',
      '"first_name" must not have fewer than 2 characters.',
      'The app calls "last_name" "lastName".',
    ]);
  });

  it('finds no fault in good arguments of a standalone tool, whatever is published', async () => {
    const input = z.object({ $top: z.number() });
    const inputJsonSchema = { type: 'object', properties: { top: { type: 'number', maximum: 1 } } };
    expect(await (await inputSignature(input, { inputJsonSchema })).explain({ top: 5 })).toEqual(
      [],
    );
  });

  it('stays short however much is wrong', async () => {
    const { explain } = await inputSignature(z.object({ ids: z.array(z.number()) }));
    const problems = await explain({ ids: Array(5000).fill('x') });
    expect(problems.slice(49)).toEqual(['"ids[49]" must be a number.', 'And 4950 more.']);
  });
});

it('warns of a body that is a bare value', async () => {
  expect((await bodySignature(String)).warnings).toEqual([
    expect.stringContaining('is a bare string'),
  ]);
});

describe('options that fail the boot', () => {
  class Items {
    run(@Param('id') _id: string, @Query('q') _q: string, @Body('note') _note: string) {}
  }

  it.each<[object, string]>([
    [{ input: ItemDto }, '`input` is for tools that have no route'],
    [{ path: null, query: ItemDto }, '`query` is for routes'],
    [{ path: null, headers: ['x-a'] }, '`headers` is for routes'],
    [{ path: null, input: { name: z.string() } }, 'such as z.object({})'],
    [{ omit: 'note' }, '`omit` must be a list'],
    [{ queryStyle: 'csv' }, '"json" or "brackets" or "comma"'],
    [{ omit: ['x'] }, '`omit` names "x", which is no field of it. Use one of: id, q, note.'],
    [{ omit: ['id'] }, 'which the path needs'],
    [{ fixed: { x: 1 } }, '`fixed` names "x"'],
    [{ fixed: { q: undefined } }, '`fixed` must be an object with a value'],
    [{ nullable: ['x'] }, '`nullable` names "x"'],
    [{ nullable: ['q'] }, 'only a body can carry null'],
    [{ params: z.object({ key: z.string() }) }, '"key", which is not in the path'],
    [{ query: z.string() }, '`query` does not describe an object'],
    [{ headers: ['x y'] }, 'no legal header name'],
    [{ headers: ['X-A', 'x-a'] }, 'already in the list'],
  ])('%j', async (options, problem) => {
    expect(await problemsOf(signatureOf(Items, { path: '/:id', ...options }))).toEqual([
      expect.stringContaining(problem),
    ]);
  });

  it('names each credential, provenance and transport header', async () => {
    const headers =
      'Authorization cookie X-API-Key x_api_key Host Origin Referer Forwarded X-Forwarded-For Content-Length Mcp-Name';
    const problems = await problemsOf(signatureOf(Items, { headers: headers.split(' ') }));
    expect(problems.map((problem) => /"(.*)".*no argument/.exec(problem)?.[1]).join(' ')).toBe(
      headers,
    );
  });
});
