import {
  Body,
  Controller,
  Get,
  ParseArrayPipe,
  Patch,
  Post,
  Query,
  UploadedFile,
  UseInterceptors,
  UsePipes,
  ValidationPipe,
} from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import { Expose, Transform, Type } from 'class-transformer';
import { IsBoolean, IsObject, IsOptional, IsString, ValidateNested } from 'class-validator';
import { startTools, Tool, withExtendedParser, type Tools } from './support.js';

class Filters {
  @IsOptional() @IsString() email?: string;
  @IsOptional() @IsString() city?: string | null;
}
class ProfileDto {
  @IsOptional() @IsString() photo?: string | null;
  @IsOptional() @IsString() bio?: string;
  @IsOptional() @ValidateNested() @Type(() => Filters) filters?: Filters;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Filters) more?: Filters[];
  @IsOptional() @IsObject() @Type(() => Filters) unchecked?: Filters;
}
class Exposed {
  @Expose() @IsOptional() @IsString() email?: string;
  @Expose() @IsOptional() @ValidateNested() @Type(() => Exposed) filters?: Exposed;
}
class Flags {
  @IsOptional() @IsBoolean() open?: boolean;
}
class FlagsDto extends Flags {
  @IsOptional() @IsBoolean() @Transform(({ obj, key }) => obj[key] === 'true') mended?: boolean;
  @IsOptional() @ValidateNested() @Type(() => Flags) where?: Flags;
}
class ShareDto {
  @IsOptional() @IsBoolean() shared?: boolean;
}
class ArchiveDto {
  @IsOptional() @IsBoolean() archived?: boolean;
}

const whitelist = new ValidationPipe({ whitelist: true });
const implicit = new ValidationPipe({
  transform: true,
  transformOptions: { enableImplicitConversion: true },
});

@Controller()
class ProfilesController {
  @Patch('update')
  @Tool()
  @UsePipes(whitelist)
  update(@Body() dto: ProfileDto) {
    return dto;
  }

  @Patch('clear')
  @Tool({ nullable: true })
  @UsePipes(whitelist)
  clear(@Body() dto: ProfileDto) {
    return dto;
  }

  @Patch('rows')
  @Tool({ nullable: true, omit: ['role'] })
  rows(@Body() rows: object[]) {
    return rows;
  }

  @Patch('keep')
  @Tool({ nullable: false })
  @UsePipes(new ValidationPipe())
  keep(@Body() dto: ProfileDto) {
    return dto;
  }

  @Get('find')
  @Tool({ headers: ['X-Team'] })
  @UsePipes(whitelist)
  find(@Query() dto: ProfileDto) {
    return dto;
  }

  @Get('flags')
  @Tool()
  @UsePipes(implicit)
  flags(@Query() dto: FlagsDto) {
    return dto;
  }

  @Post('upload')
  @Tool({ nullable: true })
  @UsePipes(implicit)
  @UseInterceptors(FileInterceptor('file'))
  upload(@Body() dto: ShareDto, @UploadedFile() _file: unknown) {
    return dto;
  }

  @Get('where')
  @Tool()
  where(@Query() query: object) {
    return query;
  }

  @Patch('keyed')
  @Tool()
  @UsePipes(whitelist)
  keyed(@Body('filters') filters: Filters) {
    return filters;
  }

  @Patch('listed')
  @Tool()
  listed(@Body('all', new ParseArrayPipe({ items: Filters, whitelist: true })) all: Filters[]) {
    return all;
  }

  @Post('form')
  @Tool()
  @UsePipes(whitelist)
  @UseInterceptors(FileInterceptor('file'))
  form(@Body() dto: ProfileDto, @UploadedFile() _file: unknown) {
    return dto;
  }

  @Patch('exposed')
  @Tool()
  @UsePipes(
    new ValidationPipe({ transform: true, transformOptions: { excludeExtraneousValues: true } }),
  )
  exposed(@Body() dto: Exposed) {
    return dto;
  }

  @Post('json')
  @Tool()
  @UsePipes(implicit)
  json(@Body() dto: ArchiveDto) {
    return dto;
  }
}

let tools: Tools;
beforeAll(async () => {
  tools = await startTools(
    { controllers: [ProfilesController], setup: withExtendedParser },
    { 'x-team': 'red' },
  );
});
const warningsOn = (text: string) =>
  tools.logs.warn.filter((line) => line.includes(text)).join('\n');

describe('null', () => {
  it('is named in a last block and beside the result, where it clears nothing', async () => {
    const notice = 'Null counts as not sent, and clears nothing, for "photo", "filters.city".';
    const result = { bio: 'Hi', filters: {} };
    const answer = await tools.call('update', { photo: null, bio: 'Hi', filters: { city: null } });
    expect(answer.structuredContent).toEqual({ result, notice });
    expect(answer.content.map(({ text }) => text)).toEqual([JSON.stringify(result), notice]);
  });

  it('is a boot warning where the type is a union and the tool says nothing of it', () => {
    expect(tools.warningsOf('update').join()).toMatch(
      /null is dropped for "photo", "filters\.city".*`nullable: true`/,
    );
    expect(warningsOn('null is dropped')).toContain('ProfilesController.update');
    for (const tool of ['clear', 'keep', 'find', 'form'])
      expect(tools.warningsOf(tool).join()).not.toContain('null');
  });

  it('clears any optional field under `nullable: true`, in that tool alone', async () => {
    const args = { photo: null, bio: null, filters: { email: null }, more: [{ city: null }] };
    expect(await tools.told('clear', args)).toEqual({ result: args });
    expect(await tools.told('rows', { body: [{ a: null }] })).toEqual({ result: [{ a: null }] });
    expect(JSON.stringify(tools.schemaOf('clear').properties.bio)).toContain('null');
    expect(JSON.stringify(tools.schemaOf('update'))).not.toContain('null');
  });

  it('is not offered in a form, which cannot carry it', async () => {
    expect(JSON.stringify(tools.schemaOf('upload'))).not.toContain('null');
    expect(
      await tools.told('upload', { shared: null, file: { name: 'a.txt', text: 'a' } }),
    ).toEqual({ result: {}, notice: expect.stringContaining('"shared"') });
  });
});

describe('a key that `whitelist` strips', () => {
  it.each(['update', 'find'])('is named with the valid ones: %s', async (tool) => {
    expect(await tools.told(tool, { filters: { emial: 'a' } })).toEqual({
      result: { filters: {} },
      notice: 'The app ignores "filters.emial". The fields there are: email, city.',
    });
  });

  it.each([
    ['keyed', { filters: { emial: 'a' } }],
    ['listed', { all: [{ emial: 'a' }] }],
    ['form', { filters: { emial: 'a' }, file: { name: 'a.txt', text: 'a' } }],
    ['exposed', { filters: { emial: 'a' } }],
    ['update', { filters: '{"emial":"a"}' }],
  ])('is named wherever a pipe strips it: %s with %j', async (tool, args) => {
    const { result, notice } = await tools.told(tool, args);
    expect(JSON.stringify(result)).not.toContain('emial');
    expect(notice).toMatch(/The app ignores "\S+\.emial"\. The fields there are: email/);
  });

  it('is named for the first few elements of a list', async () => {
    const { notice } = await tools.told('update', { more: Array(500).fill({ emial: 'a' }) });
    expect(notice.match(/more\[\d+\]/g)).toEqual(['more[0]', 'more[1]', 'more[2]']);
  });

  it('has no notice where the handler gets it', async () => {
    const [unchecked, filters] = [{ unchecked: { emial: 'a' } }, { filters: { emial: 'a' } }];
    expect(await tools.told('update', unchecked)).toEqual({ result: unchecked });
    expect(await tools.told('keep', filters)).toEqual({ result: filters });
  });
});

it.each([
  [{ more: [] }, '"more" is empty, which a URL cannot say, so the call ran without it.'],
  [
    { more: [{ city: 'Oslo' }, {}] },
    '"more" was sent without its null and empty parts, which a URL cannot carry.',
  ],
  [{ 'X-Team': 'blue' }, '"X-Team" was not used: the connection sets that header.'],
  [{ 'X-Team': 'red' }, undefined],
])('tells what a request cannot carry of %j', async (args, notice) => {
  expect((await tools.told('find', args)).notice).toBe(notice);
});

it("tells of a query that is deeper than the app's parser reads, and of no other", async () => {
  const read = { a: { b: { c: { d: { e: { f: '1' } } } } } };
  expect(await tools.told('where', read)).toEqual({
    result: read,
    notice: expect.not.stringContaining('nests'),
  });
  const { result, notice } = await tools.told('where', { where: read });
  expect(result).not.toEqual({ where: read });
  expect(notice).toContain('"where" nests more than 5 levels');
});

describe('false that class-transformer makes true', () => {
  const file = { name: 'a.txt', text: 'a' };
  const opposite = (name: string) => `The app reads "${name}" as true, though it is sent as false.`;

  it('is a boot warning for each field that travels as text, and is not mended', () => {
    expect(warningsOn('arrives as `true`')).toContain('ProfilesController.flags');
    const fields = [
      ...['flags', 'upload', 'json']
        .flatMap(tools.warningsOf)
        .join()
        .matchAll(/`false` for (\S+)/g),
    ];
    expect(fields.map(([, name]) => name)).toEqual([
      'FlagsDto.open',
      'FlagsDto.where.open',
      'ShareDto.shared',
    ]);
  });

  it.each([
    ['flags', { open: false, mended: false }, { open: true, mended: false }, opposite('open')],
    ['flags', { where: { open: false } }, { where: { open: true } }, opposite('where.open')],
    ['flags', { open: true }, { open: true }, undefined],

    ['json', { archived: false }, { archived: false }, undefined],
  ])('is told of for %s with %j', async (tool, args, result, notice) => {
    expect(await tools.told(tool, args)).toEqual({ result, notice });
  });

  it.each([
    ['upload', { shared: false, file }, opposite('shared')],
    ['json', { archived: 'false' }, opposite('archived')],
  ])('is refused by the writing tool %s', async (tool, args, problem) => {
    expect(await tools.refusal(tool, args)).toContain(problem);
  });
});
