import {
  Body,
  Controller,
  Delete,
  Get,
  Param,
  Patch,
  Post,
  Query,
  UseInterceptors,
  UsePipes,
  ValidationPipe,
  type NestInterceptor,
} from '@nestjs/common';
import { ApiProperty, ApiPropertyOptional, ApiQuery } from '@nestjs/swagger';
import { Type } from 'class-transformer';
import { IsBoolean, IsInt, IsOptional, IsString, ValidateNested } from 'class-validator';
import { z } from 'zod';
import { express } from '../support/adapters.js';
import { errorOf, startApp } from '../support/app.js';
import { startTools, Tool, withExtendedParser, type Tools } from './support.js';

const camelCaseBody: NestInterceptor = {
  intercept(context, next) {
    const request = context.switchToHttp().getRequest();
    const renamed = Object.entries(request.body).map(([key, value]) => [
      key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
      value,
    ]);
    request.body = Object.fromEntries(renamed);
    return next.handle();
  },
};

class Meta {
  @IsOptional() @IsString() cover?: string;
  @IsOptional() @IsString() note?: string;
}
class Line {
  @IsString() sku!: string;
  @IsInt() price!: number;
}
class OrderDto {
  @IsOptional() @ValidateNested() @Type(() => Meta) meta?: Meta;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Line) lines?: Line[];
}
class TwinsDto {
  @ApiProperty() customerId!: string;
  @ApiPropertyOptional() customer_id?: string;
}
class PurgeDto {
  @IsOptional() @IsBoolean() force?: boolean;
  @IsOptional() @ValidateNested() @Type(() => Meta) where?: Meta;
}

const price = z.object({ amount: z.number().optional(), note: z.string().optional() });
const never = () => new Promise<never>(() => {});
const asJson = (args: object) => JSON.stringify(args);
const ran: string[] = [];

@Controller()
class OrdersController {
  @Get('search')
  @Tool({ fixed: { 'filter[tenant]': 'mine' } })
  search(@Query() query: object) {
    return query;
  }

  @Post('renamed')
  @Tool({ omit: ['customerId'] })
  @UseInterceptors(camelCaseBody)
  renamed(@Body() body: object) {
    return body;
  }

  @Post('twins')
  @Tool({ omit: ['customerId'] })
  twins(@Body() body: TwinsDto) {
    return body;
  }

  @Post('order')
  @Tool({ omit: ['meta.cover'], fixed: { 'lines.price': 0 } })
  @UsePipes(new ValidationPipe({ whitelist: true }))
  order(@Body() body: OrderDto) {
    return body;
  }

  @Post('stamped')
  @Tool({ fixed: { 'meta.cover': ({ subject }) => subject } })
  stamped(@Body() body: OrderDto) {
    return body;
  }

  @Patch('restamp')
  @Tool({ fixed: { 'meta.cover': 'mine' } })
  restamp(@Body() body: OrderDto) {
    return body;
  }

  @Patch('restamp-all')
  @Tool({ fixed: { 'meta.cover': 'mine', 'meta.note': 'ours' } })
  restampAll(@Body() body: OrderDto) {
    return body;
  }

  @Patch('restamp-open')
  @Tool({ fixed: { 'meta.cover': 'mine' } })
  restampOpen(@Body() body: object) {
    return body;
  }

  @Post('notes/:meta')
  @Tool({ fixed: { 'meta.cover': 'mine' } })
  note(@Param('meta') meta: string, @Body() body: OrderDto) {
    return [meta, body];
  }

  @Post('elsewhere')
  @Tool({ query: z.object({ meta: z.array(z.string()) }), fixed: { 'meta.cover': 'mine' } })
  elsewhere(@Query() query: object, @Body() body: OrderDto) {
    return [query, body];
  }

  @Post('open')
  @Tool({ omit: ['meta.cover'] })
  open(@Body() body: object) {
    return body;
  }

  @Post('map')
  @Tool({ body: z.object({ prices: z.record(z.string(), price) }), omit: ['prices.eur.amount'] })
  map(@Body() body: object) {
    return body;
  }

  @Post('some')
  @Tool({
    body: z.object({ prices: z.union([z.string(), price, z.array(price)]) }),
    omit: ['prices.amount'],
  })
  some(@Body() body: object) {
    return body;
  }

  @Delete('projects/:id')
  @Tool({ confirm: asJson })
  @ApiQuery({ name: 'filter[project]', required: false, type: String })
  @ApiQuery({ name: 'ids', required: false, type: [Number], explode: false })
  @ApiQuery({ name: 'id', required: false, type: Number })
  remove(@Query() query: object) {
    return query;
  }

  @Delete('rows/:id')
  @Tool({ confirm: asJson })
  row(@Param('id') id: number) {
    return { id };
  }

  @Delete('purge')
  @Tool({ confirm: () => 'Purge?' })
  @UsePipes(
    new ValidationPipe({
      whitelist: true,
      transform: true,
      transformOptions: { enableImplicitConversion: true },
    }),
  )
  purge(@Query() query: PurgeDto) {
    return query;
  }

  @Post('slow-fixed')
  @Tool({ fixed: { owner: never }, timeoutMs: 20 })
  slowFixed(@Body() _body: object) {
    ran.push('fixed');
  }

  @Post('slow-confirm')
  @Tool({ confirm: never, timeoutMs: 20 })
  slowConfirm() {
    ran.push('confirm');
  }
}

let tools: Tools;
beforeAll(async () => {
  tools = await startTools({
    adapter: express,
    controllers: [OrdersController],
    setup: withExtendedParser,
  });
});

describe('omit and fixed', () => {
  it('ask for room for a fixed field only in its own place', async () => {
    expect(await tools.result('elsewhere', { query: { meta: 'a' }, body: {} })).toEqual([
      { meta: 'a' },
      { meta: { cover: 'mine' } },
    ]);
  });

  it('leave JSON text alone in a path parameter that is named as the holder of a fixed field', async () => {
    expect(await tools.result('note', { params: { meta: '[1]' }, body: {} })).toEqual([
      '[1]',
      { meta: { cover: 'mine' } },
    ]);
  });

  it.each([
    { filter: { tenant: 'theirs' } },
    { filter: '{"tenant":"theirs"}' },
    { 'filter[tenant]': 'theirs' },
    { 'filter[tenant][]': 'theirs' },
    { '[filter][tenant]': 'theirs' },
    { '[filter]x[tenant]': 'theirs' },
    { 'filter.tenant': 'theirs' },
    { filter_tenant: 'theirs' },
    // Each of these would make a list of `filter`, which then has no `tenant`.
    { filter: 'all' },
    { 'filter[]': 'all' },
    { '[filter]x': 'all' },
  ])('refuse %j beside a fixed filter[tenant]', async (args) => {
    expect(await tools.refusal('search', args)).toMatch(/cannot be set|must be an object/);
  });

  it('keep the other fields beside it', async () => {
    const result = await tools.result('search', {
      filter: { state: 'open' },
      'filter[kind]': 'bug',
      tenant: 'x',
    });
    expect(result).toEqual({ filter: { state: 'open', kind: 'bug', tenant: 'mine' }, tenant: 'x' });
  });

  it('refuse a URL that is too long, and never send it without the fixed value', async () => {
    expect(await tools.refusal('search', { q: 'a'.repeat(20_000) })).toContain('URL of more than');
  });

  it.each(['customer_id', 'Customer-ID', 'CUSTOMERID'])('refuse %s for customerId', async (key) => {
    expect(await tools.refusal('renamed', { [key]: 'c1' })).toContain(`"${key}" cannot be set.`);
  });

  it('leave other names alone, and a declared field of the same spelling', async () => {
    expect(await tools.result('renamed', { customer_ids: [1], customer: 'c' })).toEqual({
      customerIds: [1],
      customer: 'c',
    });
    expect(await tools.result('twins', { customer_id: 'c1' })).toEqual({ customer_id: 'c1' });
  });

  it('take nested paths out of the schema, through lists', async () => {
    const { meta, lines } = tools.schemaOf('order').properties;
    expect(Object.keys(meta.properties)).toEqual(['note']);
    expect(lines.items).toMatchObject({ required: ['sku'] });
    expect(Object.keys(lines.items.properties)).toEqual(['sku']);
    expect(Object.keys(tools.schemaOf('stamped').properties.lines.items.properties)).toEqual([
      'sku',
      'price',
    ]);

    expect(await tools.result('order', { lines: [{ sku: 'a' }, '{"sku":"b"}'] })).toEqual({
      lines: [
        { sku: 'a', price: 0 },
        { sku: 'b', price: 0 },
      ],
    });
    expect(await tools.result('order', {})).toEqual({});
    expect(
      await tools.refusal('order', {
        meta: { cover: null },
        lines: [{ sku: 'a' }, { sku: 'b', price: 9 }],
      }),
    ).toContain('"meta.cover" cannot be set. Leave it out. "lines[1].price" cannot be set.');
  });

  it.each([{}, { meta: null }, { meta: '{}' }])(
    'send a fixed value with its holder, given %j',
    async (args) => {
      expect(await tools.result('stamped', args)).toEqual({ meta: { cover: 'anonymous' } });
    },
  );

  it.each(['restamp', 'restampOpen'])(
    'make up no holder in an update, where it might replace the stored one: %s',
    async (tool) => {
      expect(await tools.refusal(tool, {})).toContain('"meta" is required. It may replace');
      expect(await tools.result(tool, { meta: { note: 'kept' } })).toEqual({
        meta: { note: 'kept', cover: 'mine' },
      });
    },
  );

  it("ask for an update's holder only if it has other fields", async () => {
    expect(tools.schemaOf('restamp')).toMatchObject({
      required: ['meta'],
      properties: { meta: { description: expect.stringContaining('fields to keep') } },
    });
    expect(await tools.result('restampAll', {})).toEqual({ meta: { cover: 'mine', note: 'ours' } });
  });

  it.each(['', ' ', '\ufeff', '\u00a0'])('search JSON text that starts with %j', async (space) => {
    expect(await tools.refusal('open', { meta: `${space}{"\\u0063over":1}` })).toContain(
      '"meta.cover" cannot be set.',
    );
  });

  it('hold below one key of a map', async () => {
    expect(await tools.refusal('map', { prices: { eur: { amount: 1 } } })).toContain(
      '"prices.eur.amount" cannot be set.',
    );
    const others = { prices: { eur: { note: 'a' }, usd: { amount: 1 } } };
    expect(await tools.result('map', others)).toEqual(others);
  });

  it('hold in each type of a union, and leave the union one', async () => {
    for (const prices of [{ amount: 1 }, [{ amount: 1 }]]) {
      expect(await tools.refusal('some', { prices })).toContain('amount" cannot be set.');
    }
    for (const prices of ['list', { note: 'a' }, [{ note: 'a' }]]) {
      expect(await tools.told('some', { prices })).toEqual({ result: { prices } });
    }
    expect(tools.schemaOf('some').properties.prices.type).not.toBe('object');
  });

  it('stop the boot for a nested path that names no field', async () => {
    const body = z.object({ size: z.union([z.string(), z.number()]) });
    @Controller()
    class TyposController {
      @Post('a') @Tool({ omit: ['meta.covre'] }) typo(@Body() _body: OrderDto) {}
      @Post('b') @Tool({ body, fixed: { 'size.unit': 'cm' } }) plain(@Body() _body: object) {}
    }
    await expect(startApp({ controllers: [TyposController] })).rejects.toThrow(
      /typo .*"meta\.covre".*Use one of: meta\.cover, meta\.note\..*plain .*"size\.unit", which is no field/s,
    );
  });
});

describe('confirm', () => {
  const asked = async (tool: string, args: object) => ({
    result: await tools.result(tool, args),
    question: tools.questions.at(-1),
  });

  it('gets a field under its published name, whichever the agent used', async () => {
    for (const key of ['filter_project', 'filter[project]']) {
      expect(await asked('remove', { params: { id: 'a' }, query: { [key]: 'apollo' } })).toEqual({
        question: '{"params":{"id":"a"},"query":{"filter_project":"apollo"}}',
        result: { filter: { project: 'apollo' } },
      });
    }
    const query = { filter_project: 'a', 'filter[project]': 'b' };
    expect(await tools.refusal('remove', { params: { id: 'a' }, query })).toContain(
      'Send it once.',
    );
  });

  it.each([
    ['7', '7'],
    ['9007199254740993', '"9007199254740993"'],
    ['007', '"007"'],
  ])('gets the id %s with the digits that are sent', async (id, shown) => {
    expect(await asked('row', { id })).toEqual({ question: `{"id":${shown}}`, result: { id } });
  });

  it.each([
    [{ ids: '[1,2]' }, { ids: [1, 2] }, { ids: '1,2' }],
    [{ ids: '1,2' }, { ids: [1, 2] }, { ids: '1,2' }],
    [{ id: null }, {}, {}],
  ])('gets %j as the app will read it', async (query, shown, result) => {
    const params = { id: 'a' };
    expect(await asked('remove', { params, query })).toEqual({
      question: asJson({ params, query: shown }),
      result,
    });
  });

  it('ends the question with what the app will ignore, and asks nothing of a value that it would misread', async () => {
    expect(await asked('purge', { force: true, where: { nite: 'old' } })).toEqual({
      question: 'Purge? The app ignores "where.nite". The fields there are: cover, note.',
      result: { force: true, where: {} },
    });
    expect(await tools.refusal('purge', { force: false })).toContain('reads "force" as true');
  });
});

it.each(['slowFixed', 'slowConfirm'])(
  '%s runs nothing once its function has timed out',
  async (name) => {
    expect(errorOf(await tools.call(name, {}))).toMatchObject({
      code: 'timeout',
      message: expect.stringContaining('Nothing was run.'),
    });
    expect(ran).toEqual([]);
  },
);
