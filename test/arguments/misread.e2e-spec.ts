import {
  Body,
  Controller,
  Delete,
  Get,
  Param,
  Post,
  Query,
  UsePipes,
  ValidationPipe,
} from '@nestjs/common';
import { ApiProperty, ApiQuery } from '@nestjs/swagger';
import { Transform, Type } from 'class-transformer';
import { IsBoolean, IsOptional, IsString } from 'class-validator';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { fastify } from '../support/adapters.js';
import { startApp } from '../support/app.js';
import { startTools, Tool, withExtendedParser, type Tools } from './support.js';

class Where {
  @IsOptional() @IsString() status?: string;
}
class Filters {
  @ApiProperty({ required: false }) where?: Where;
  @IsOptional() @Transform(({ value }) => JSON.parse(value)) parsed?: Where;
}
class Force {
  @IsOptional() @Type(() => Boolean) @IsBoolean() force?: boolean;
}

const orFalse = (value: unknown) => value !== 'false' && value;
const flags = z.object({
  force: z.coerce.boolean().optional(),
  mended: z.preprocess(orFalse, z.coerce.boolean()).optional(),
});
const flags3 = z3.object({
  force: z3.coerce.boolean().default(false),
  mended: z3.preprocess(orFalse, z3.coerce.boolean().optional()),
});
const cart = z.object({ counts: z.record(z.string(), z.number()) });
const zodPipe = (schema: { parse(value: unknown): unknown }) => ({
  schema,
  transform: (value: unknown) => schema.parse(value),
});

@Controller()
@UsePipes(new ValidationPipe({ transform: true }))
class RowsController {
  @Delete('zod') @Tool() zod(@Query(zodPipe(flags)) query: object) {
    return query;
  }

  @Delete('zod3') @Tool() zod3(@Query(zodPipe(flags3)) query: object) {
    return query;
  }

  @Post('json') @Tool() json(@Body(zodPipe(flags)) body: object) {
    return body;
  }

  @Post('typed') @Tool() typed(@Body() body: Force) {
    return body;
  }

  @Delete('path/:force') @Tool() path(@Param() params: Force) {
    return params;
  }

  @Delete('keyed') @Tool() keyed(@Query('where') where: Where) {
    return { where };
  }

  @Delete('whole') @Tool() whole(@Query() query: Filters) {
    return query;
  }

  @Get('read') @Tool() read(@Query() query: Filters) {
    return query;
  }

  @Delete('stated') @Tool({ queryStyle: 'json' }) stated(@Query() query: Filters) {
    return query;
  }

  @Delete('comma')
  @Tool()
  @ApiQuery({ name: 'ids', type: [String], explode: false })
  comma(@Query('ids') ids: string) {
    return { ids };
  }

  @Post('cart') @Tool({ query: cart }) cart(@Query() query: object) {
    return query;
  }

  @Post('form')
  @Tool({ body: cart, consumes: 'application/x-www-form-urlencoded' })
  form(@Body() body: object) {
    return body;
  }
}

let flat: Tools;
let nested: Tools;
beforeAll(async () => {
  flat = await startTools({ adapter: fastify, controllers: [RowsController] });
  nested = await startTools({ setup: withExtendedParser, controllers: [RowsController] });
});

describe('false that `Boolean()` makes true', () => {
  it.each([
    ['zod', false],
    ['zod3', false],
    ['path', false],
    ['json', 'false'],
    ['typed', 'false'],
  ])('is refused: %s', async (tool, force) => {
    expect(await flat.refusal(tool, { force })).toContain('reads "force" as true');
  });

  it.each([
    ['zod', { force: true, mended: false }],
    ['zod3', { force: true, mended: false }],
    ['json', { force: false }],
    ['typed', { force: false }],
  ])('is not feared where it arrives: %s', async (tool, args) => {
    expect(await flat.told(tool, args)).toEqual({ result: args });
  });

  it('is a boot warning that names the fix', () => {
    expect(flat.warningsOf('zod')).toEqual([expect.stringMatching(/"force".*z\.stringbool/)]);
  });

  it('stops the boot if it is fixed', async () => {
    @Controller()
    @UsePipes(new ValidationPipe({ transform: true }))
    class FixedController {
      @Get('a') @Tool({ fixed: { force: false } }) a(@Query() _query: Force) {}
      @Get('b') @Tool({ fixed: { force: true } }) b(@Query() _query: Force) {}
      @Post('c') @Tool({ fixed: { force: false } }) c(@Body() _body: Force) {}
    }
    const { message } = await startApp({ controllers: [FixedController] }).catch((error) => error);
    expect(message).toMatch(/FixedController\.a .*`fixed` may give `false`.*Force\.force/);
    expect(message).not.toMatch(/FixedController\.[bc]/);
  });
});

describe('an object in a query', () => {
  const where = { status: 'old' };

  it.each(['keyed', 'whole'])('is refused if it would stay JSON text: %s', async (tool) => {
    expect(await flat.refusal(tool, { where })).toContain('"where" reaches the app as text');
    expect(await nested.told(tool, { where })).toEqual({ result: { where } });
  });

  it('stops the boot if it holds a fixed value that would go unread', async () => {
    @Controller()
    class FixedController {
      @Get() @Tool({ fixed: { 'where.status': 'open' } }) list(@Query('where') _where: Where) {}
    }
    await expect(startApp({ adapter: fastify, controllers: [FixedController] })).rejects.toThrow(
      /`fixed` would have no effect: "where".*nested parser/,
    );
  });

  it('has a boot warning, and a notice on a read', async () => {
    expect(flat.warningsOf('read')).toEqual([expect.stringContaining('"where" is an object')]);
    expect((await flat.told('read', { where })).notice).toContain('reaches the app as text');
  });

  it('is sent where a transform parses it, or the tool asks for JSON', async () => {
    expect(await flat.told('whole', { parsed: where })).toEqual({ result: { parsed: where } });
    expect(await flat.result('stated', { where })).toEqual({ where: JSON.stringify(where) });
  });
});

it.each(['cart', 'form'])('refuses keys that the parser takes for indexes: %s', async (tool) => {
  expect(await nested.refusal(tool, { counts: { 12: 3 } })).toContain('keys are all numbers');
  expect(await nested.result(tool, { counts: { 12: 3, a: 1 } })).toEqual({
    counts: { 12: '3', a: '1' },
  });
});

it('refuses a joined list that is no different from an empty one', async () => {
  expect(await flat.refusal('comma', { ids: [''] })).toContain('"ids" is empty');
});
