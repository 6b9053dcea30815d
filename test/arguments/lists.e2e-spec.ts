import {
  Controller,
  Delete,
  Get,
  ParseArrayPipe,
  Query,
  UsePipes,
  ValidationPipe,
} from '@nestjs/common';
import { Transform } from 'class-transformer';
import { IsArray } from 'class-validator';
import { adapters, express, isExpress4 } from '../support/adapters.js';
import { startApp } from '../support/app.js';
import { startTools, Tool, withExtendedParser, type Tools } from './support.js';

class Split {
  @Transform(({ value }) => value.split(';')) @IsArray() ids!: string[];
}

const listOf = (length: number) => Array.from({ length }, (_, index) => `id${index}`);

@Controller()
class RowsController {
  @Delete('remove') @Tool() remove(@Query() query: object) {
    return query;
  }

  @Get('read') @Tool() read(@Query() query: object) {
    return query;
  }

  @Delete('split')
  @Tool()
  @UsePipes(new ValidationPipe({ transform: true }))
  split(@Query() query: Split) {
    return query;
  }

  @Delete('parsed') @Tool() parsed(@Query('ids', ParseArrayPipe) ids: string[]) {
    return { ids };
  }

  @Delete('json') @Tool({ queryStyle: 'json' }) json(@Query('ids') ids: string[]) {
    return { ids: JSON.parse(String(ids)) };
  }

  @Get('fixed') @Tool({ fixed: { ids: () => listOf(21) } }) fixed(@Query() query: object) {
    return query;
  }
}

describe.each([
  ...adapters.map((adapter) => ({ name: adapter.name, adapter, setup: undefined })),
  { name: 'express with the extended parser', adapter: express, setup: withExtendedParser },
])('a list in a query, on $name', ({ adapter, setup }) => {
  const isNested = !!setup || isExpress4(adapter);
  const ids = listOf(21);
  let tools: Tools;
  beforeAll(async () => {
    tools = await startTools({ adapter, setup, controllers: [RowsController] });
  });

  it.each(['split', 'parsed', 'json'])('may have any length if it is text: %s', async (tool) => {
    for (const args of [{ ids: listOf(1) }, { ids: listOf(2) }, { ids }])
      expect(await tools.told(tool, args)).toEqual({ result: args });
  });

  if (!isNested) {
    it('arrives as over HTTP: whole if long, and as a plain value if it is of one', async () => {
      expect(await tools.result('remove', { ids })).toEqual({ ids });
      expect(await tools.result('remove', { ids: ['12'] })).toEqual({ ids: '12' });
    });
    return;
  }

  it('is refused in a write past 20 elements, at any depth', async () => {
    for (const where of [ids, { or: [{ in: ids }] }, ids.map((id) => ({ id }))])
      expect(await tools.refusal('remove', { where })).toMatch(/"where".*send at most 20 elements/);
    const longest = { ids: listOf(20), or: listOf(20).map((id) => ({ id })) };
    expect(await tools.result('remove', longest)).toEqual(longest);
  });

  it('has a notice in a read, which gets what HTTP gets', async () => {
    const response = await fetch(`${tools.origin}/read?ids[]=${ids.join('&ids[]=')}`);
    const { result, notice } = await tools.told('read', { ids });
    expect(result).toEqual(await response.json());
    expect(Array.isArray(result.ids)).toBe(false);
    expect(notice).toContain('send at most 20 elements');
  });

  it('stops the boot if it is fixed and too long, or the call if a function gives it', async () => {
    @Controller()
    class FixedController {
      @Get() @Tool({ fixed: { ids } }) list(@Query() _query: object) {}
    }
    await expect(startApp({ adapter, setup, controllers: [FixedController] })).rejects.toThrow(
      /FixedController\.list.*`fixed` value of "ids".*at most 20/,
    );
    expect((await tools.call('fixed', {})).isError).toBe(true);
  });
});

// Express 4 has chosen its parser before an app can set one.
(isExpress4(express) ? it.skip : it)("follows the limit of the app's own parser", async () => {
  const parse = (query: string) => {
    const params = new URLSearchParams(query);
    const list = params.getAll('a[]');
    return { a: list.length > 0 && list.length <= 50 ? list : Object.fromEntries(params) };
  };
  const setup = (app: any) => app.set('query parser', parse);
  const tools = await startTools({ adapter: express, setup, controllers: [RowsController] });
  expect(await tools.result('remove', { a: listOf(50) })).toEqual({ a: listOf(50) });
  expect(await tools.refusal('remove', { a: listOf(51) })).toContain('at most 50 elements');
});
