import {
  Body,
  Controller,
  Delete,
  ParseArrayPipe,
  Post,
  Query,
  UsePipes,
  ValidationPipe,
} from '@nestjs/common';
import { ApiQuery } from '@nestjs/swagger';
import { Transform } from 'class-transformer';
import { IsArray, IsString } from 'class-validator';
import { z } from 'zod';
import { adapters, express, isExpress4 } from '../support/adapters.js';
import { startTools, Tool, withExtendedParser, type Tools } from './support.js';

class Each {
  @IsString({ each: true }) ids!: string[];
}
class Checked {
  @IsArray() @IsString({ each: true }) ids!: string[];
}
class Wrapped {
  @Transform(({ value }) => [value].flat()) @IsArray() ids!: string[];
}
class Split {
  @Transform(({ value }) => value.split(';')) @IsArray() ids!: string[];
}

const splitPipe = { transform: (text: string) => text.split(',') };
const listed = z.object({ ids: z.array(z.string()) });
const transforming = new ValidationPipe({ transform: true });

@Controller()
class RowsController {
  @Delete('bare') @Tool() bare(@Query('ids') ids: string[]) {
    return { ids };
  }

  @Delete('each') @Tool() @UsePipes(transforming) each(@Query() query: Each) {
    return query;
  }

  @Delete('checked') @Tool() @UsePipes(transforming) checked(@Query() query: Checked) {
    return query;
  }

  // Without `transform`, the pipe checks the wrapped value and passes on the original.
  @Delete('wrapped') @Tool() @UsePipes(ValidationPipe) wrapped(@Query() query: Wrapped) {
    return query;
  }

  @Delete('split') @Tool() @UsePipes(transforming) split(@Query() query: Split) {
    return query;
  }

  @Delete('parsed') @Tool() parsed(@Query('ids', ParseArrayPipe) ids: string[]) {
    return { ids };
  }

  @Delete('described') @Tool({ query: listed }) described(@Query() query: object) {
    return query;
  }

  @Post('form')
  @Tool({ body: listed, consumes: 'application/x-www-form-urlencoded' })
  form(@Body() body: object) {
    return body;
  }

  @Delete('fixed') @Tool({ fixed: { ids: ['12'] } }) fixed(@Query() query: object) {
    return query;
  }

  @Delete('piped') @Tool() piped(@Query('ids', splitPipe) ids: string[]) {
    return { ids };
  }

  @Delete('text')
  @Tool()
  @ApiQuery({ name: 'ids', type: [String] })
  text(@Query('ids') ids: string) {
    return { ids: ids.split(',') };
  }

  @Delete('one') @Tool() one(@Query('id') id: string) {
    return { id };
  }

  @Delete('unknown') @Tool() unknown(@Query() query: object) {
    return query;
  }
}

describe.each([
  ...adapters.map((adapter) => ({ name: adapter.name, adapter, setup: undefined })),
  { name: 'express with the extended parser', adapter: express, setup: withExtendedParser },
])('a list in a query or a form, on $name', ({ adapter, setup }) => {
  const isNested = !!setup || isExpress4(adapter);
  let tools: Tools;
  beforeAll(async () => {
    tools = await startTools({ adapter, setup, controllers: [RowsController] });
  });

  it.each(['bare', 'each', 'checked', 'wrapped', 'split', 'parsed', 'described', 'form'])(
    'reaches the handler as a list of any length: %s',
    async (tool) => {
      for (const length of [1, 2, 21]) {
        const ids = Array.from({ length }, (_, index) => `id${index}`);
        expect(await tools.told(tool, { ids })).toEqual({ result: { ids } });
      }
    },
  );

  it('is a list too when it is fixed, or sent as its only element', async () => {
    expect(await tools.result('fixed', {})).toEqual({ ids: ['12'] });
    expect(await tools.result('bare', { ids: 12 })).toEqual({ ids: ['12'] });
  });

  it('is a list under a key with brackets', async () => {
    const ids = Array.from({ length: 21 }, (_, index) => `id${index}`);
    expect(await tools.result('unknown', { 'where[in]': ids })).toEqual(
      isNested ? { where: { in: ids } } : { 'where[in]': ids },
    );
  });

  if (isNested) return;

  it('stays text for a route that takes text', async () => {
    expect(await tools.result('piped', { ids: ['12'] })).toEqual({ ids: ['12'] });
    expect(await tools.result('text', { ids: ['12'] })).toEqual({ ids: ['12'] });
    expect(await tools.result('one', { id: ['12'] })).toEqual({ id: '12' });
  });

  it('is refused with one element where nothing says whether the route takes a list', async () => {
    expect(await tools.refusal('unknown', { ids: ['12'] })).toContain('is a list of one');
    expect(await tools.result('unknown', { ids: ['1', '2'] })).toEqual({ ids: ['1', '2'] });
  });
});
