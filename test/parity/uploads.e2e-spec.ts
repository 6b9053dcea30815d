import {
  BadRequestException,
  Body,
  Controller,
  FileTypeValidator,
  MaxFileSizeValidator,
  Param,
  ParseFilePipe,
  Post,
  Req,
  UploadedFile,
  UploadedFiles,
  UseInterceptors,
  ValidationPipe,
} from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiProperty } from '@nestjs/swagger';
import { Type } from 'class-transformer';
import { IsArray, IsInt, IsOptional, IsString, ValidateNested } from 'class-validator';
import { McpTool, type McpToolOptions } from 'nestjs-mcp-controllers';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import {
  askForUpload,
  bytesOf,
  formOf,
  hashOf,
  interceptorsOf,
  PNG,
  put,
  registerMultipart,
  seen,
} from '../bodies/support.js';
import { adapters, fastify, nestMajor } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';

const LARGE = bytesOf(5_000_000);
const note = { name: 'note.txt', text: 'héllo\n' };
const noteFile = new File([note.text], note.name, { type: 'text/plain' });
const image = { name: 'dot.png', data: PNG.toString('base64') };
const imageFile = new File([PNG], image.name, { type: 'image/png' });

const post = (url: string, ...entries: Parameters<typeof formOf>) => ({
  method: 'POST',
  url,
  body: formOf(...entries),
});

class Place {
  @IsString() city!: string;
}

class DocumentDto {
  @IsString() title!: string;
  @IsOptional() @Type(() => Number) @IsInt() pages?: number;
  @IsOptional() @IsArray() @IsString({ each: true }) tags?: string[];
  @IsOptional() @ValidateNested() @Type(() => Place) place?: Place;
  @IsOptional() @ApiProperty({ type: 'string', format: 'binary', required: false }) file?: unknown;
}

describe.each(adapters.filter(interceptorsOf))("Nest's upload interceptors on $name", (adapter) => {
  const { FileInterceptor, FilesInterceptor, FileFieldsInterceptor, AnyFilesInterceptor } =
    interceptorsOf(adapter)!;
  const onlyText = (_request: unknown, file: any, done: any) =>
    done(file.mimetype === 'text/plain' ? null : new BadRequestException('Only text'), true);
  const validators = [
    new MaxFileSizeValidator({ maxSize: 100 }),
    new FileTypeValidator({ fileType: 'image/png', skipMagicNumbersValidation: true }),
  ];

  // On Fastify, an interceptor does not show its fields.
  const on = (name: string, files: McpToolOptions['files']) => ({
    name,
    ...(adapter === fastify && { files }),
  });

  const saved: number[] = [];

  @Controller()
  class FilesController {
    @Post('folders/:id')
    @McpTool({ name: 'one' })
    @UseInterceptors(FileInterceptor('file', { limits: { fileSize: 2 ** 23 } }))
    one(@Param('id') id: string, @Body() dto: DocumentDto, @UploadedFile() file: unknown) {
      return { id, dto, file: seen(file) };
    }

    @Post('avatar')
    @McpTool(on('checked', ['avatar']))
    @UseInterceptors(FileInterceptor('avatar'))
    checked(@UploadedFile(new ParseFilePipe({ validators })) file: unknown) {
      return seen(file);
    }

    @Post('several')
    @McpTool(on('several', [{ name: 'notes[]', maxCount: 2 }]))
    @UseInterceptors(
      FilesInterceptor('notes[]', 2, { limits: { fileSize: 9 }, fileFilter: onlyText }),
    )
    several(@UploadedFiles() files: unknown[]) {
      return files.map(seen);
    }

    @Post('fields')
    @McpTool(on('fields', [{ name: 'cover', maxCount: 1 }, 'pages']))
    @UseInterceptors(FileFieldsInterceptor([{ name: 'cover', maxCount: 1 }, { name: 'pages' }]))
    fields(@UploadedFiles() files: Record<string, unknown[]>) {
      return Object.values(files).flat().map(seen);
    }

    @Post('quiet')
    @McpTool(on('quiet', [{ name: 'files', maxCount: 5 }]))
    @UseInterceptors(
      FilesInterceptor('files', 5, {
        fileFilter: (_request, file, done) => done(null, file.mimetype === 'text/plain'),
      }),
    )
    quiet(@UploadedFiles() files: unknown[]) {
      return { calls: saved.push(files.length) };
    }

    @Post('unseen')
    @McpTool(on('unseen', ['file']))
    @UseInterceptors(
      FileInterceptor('file', { fileFilter: (_request, _file, done) => done(null, false) }),
    )
    unseen() {
      return {};
    }

    @Post('any')
    @McpTool(on('any', ['files']))
    @UseInterceptors(AnyFilesInterceptor())
    any(@UploadedFiles() files: unknown[]) {
      return files.map(seen);
    }
  }

  let started: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => {
    started = await startApp({
      adapter,
      controllers: [FilesController],
      setup: (app) =>
        app.useGlobalPipes(
          new ValidationPipe({ whitelist: true, forbidNonWhitelisted: true, transform: true }),
        ),
    });
  });

  it("lists each field that the interceptor takes, with its pipe's rules", async () => {
    const { tools } = await (await started.connect()).listTools();
    const schemas = Object.fromEntries(tools.map((tool) => [tool.name, tool.inputSchema as any]));
    expect(Object.keys(schemas.one.properties)).toEqual([
      'id',
      'title',
      'pages',
      'tags',
      'place',
      'file',
    ]);
    expect(schemas.one.required).toEqual(['id', 'title']);
    expect(Object.keys(schemas.one.properties.file.properties)).toEqual([
      'name',
      'mimeType',
      'text',
      'data',
      'upload',
    ]);
    expect(schemas.checked.required).toEqual(['avatar']);
    expect(schemas.checked.properties.avatar.description).toMatch(/Under 100 bytes.*image\/png/);
    expect(schemas.several.properties.notes).toMatchObject({ type: 'array', maxItems: 2 });
    expect(schemas.fields.properties).toMatchObject({
      cover: { type: 'object' },
      pages: { type: 'array' },
    });
    expect(schemas.any.properties.files.type).toBe('array');
    expect(started.logs.warn).toEqual([]);
  });

  it("gives with an upload URL the lower of the route's size limit and the server's", async () => {
    const client = await started.connect();
    const messageOf = async (name: string, args: Record<string, unknown>) =>
      errorOf(await client.callTool({ name, arguments: args })).message;
    const file = { name: 'a.png' };
    expect(await messageOf('checked', { avatar: file })).toContain('at most 99 bytes');
    expect(await messageOf('any', { files: [file] })).toContain('at most 10485760 bytes');
  });

  it('answers as HTTP does, refusals included', async () => {
    const big = Buffer.concat([PNG, PNG]);
    await checkHttpParity(started.app, [
      {
        tool: 'one',
        arguments: {
          id: 'a',
          title: 'Ünï',
          pages: 3,
          tags: ['x'],
          place: { city: 'Oslo' },
          file: note,
        },
        request: post(
          '/folders/a',
          ['title', 'Ünï'],
          ['pages', '3'],
          ['tags[]', 'x'],
          ['place[city]', 'Oslo'],
          ['file', noteFile],
        ),
        status: 201,
      },
      {
        tool: 'one',
        arguments: { id: 'a', title: 'No file', tags: ['x', 'y'], file: null },
        request: post('/folders/a', ['title', 'No file'], ['tags', 'x'], ['tags', 'y']),
        status: 201,
      },
      {
        tool: 'one',
        arguments: { id: 'a', title: 'Odd name', file: { name: 'ré "su"\r\nmé.txt', text: '' } },
        request: post(
          '/folders/a',
          ['title', 'Odd name'],
          ['file', new File([], 'ré "su"\r\nmé.txt', { type: 'text/plain' })],
        ),
        status: 201,
      },
      {
        tool: 'one',
        arguments: { id: 'a', file: note },
        request: post('/folders/a', ['file', noteFile]),
        status: 400,
      },
      {
        tool: 'checked',
        arguments: { avatar: image },
        request: post('/avatar', ['avatar', imageFile]),
        status: 201,
      },
      { tool: 'checked', arguments: {}, request: post('/avatar'), status: 400 },
      {
        tool: 'checked',
        arguments: { avatar: note },
        request: post('/avatar', ['avatar', noteFile]),
        status: 400,
      },
      {
        tool: 'checked',
        arguments: { avatar: { ...image, data: big.toString('base64') } },
        request: post('/avatar', ['avatar', new File([big], image.name, { type: 'image/png' })]),
        status: 400,
      },
      {
        tool: 'several',
        arguments: { notes: [note, note] },
        request: post('/several', ['notes[]', noteFile], ['notes[]', noteFile]),
        status: 201,
      },
      {
        tool: 'several',
        arguments: { notes: [note, note, note] },
        request: post(
          '/several',
          ['notes[]', noteFile],
          ['notes[]', noteFile],
          ['notes[]', noteFile],
        ),
        status: 400,
      },
      {
        tool: 'several',
        arguments: { notes: [image] },
        request: post('/several', ['notes[]', imageFile]),
        status: 400,
      },
      {
        tool: 'several',
        arguments: { notes: [{ ...note, text: 'far too long' }] },
        request: post('/several', [
          'notes[]',
          new File(['far too long'], note.name, { type: 'text/plain' }),
        ]),
        status: 413,
      },
      {
        tool: 'fields',
        arguments: { cover: image, pages: [note, image] },
        request: post('/fields', ['cover', imageFile], ['pages', noteFile], ['pages', imageFile]),
        status: 201,
      },
      {
        tool: 'any',
        arguments: { files: [note, image] },
        request: post('/any', ['files', noteFile], ['files', imageFile]),
        status: 201,
      },
    ]);
  });

  it("does not run a handler without a file that the app's filter drops in silence", async () => {
    const client = await started.connect();
    const result = await client.callTool({ name: 'quiet', arguments: { files: [note, image] } });
    expect(errorOf(result).message).toMatch(/refused 1 of 2 files.*only "note\.txt"/);
    expect(saved).toEqual([]);
  });

  it('tells of a dropped file for which the handler has no parameter, and of no other', async () => {
    const client = await started.connect();
    const noticeOf = async (name: string, args: any) =>
      ((await client.callTool({ name, arguments: args })).structuredContent as any).notice;
    expect(await noticeOf('unseen', { file: note })).toContain('dropped 1 of 1 files');
    expect(await noticeOf('quiet', { files: [note, note] })).toBeUndefined();
    expect(await noticeOf('fields', { cover: image, pages: [note, note] })).toBeUndefined();
    expect(await noticeOf('checked', { avatar: image })).toBeUndefined();
  });

  it('gives a name that is not ASCII whole to an app that reads names as UTF-8', async () => {
    if (adapter !== fastify && nestMajor === 10) return;
    @Controller()
    class NamesController {
      @Post()
      @McpTool(on('named', ['file']))
      @UseInterceptors(FileInterceptor('file', { defParamCharset: 'utf8' } as object))
      named(@UploadedFile() file: { originalname: string }) {
        return { name: file.originalname };
      }
    }
    const client = await (await startApp({ adapter, controllers: [NamesController] })).connect();
    const name = 'résumé 简历.txt';
    const result = await client.callTool({
      name: 'named',
      arguments: { file: { name, text: 'a' } },
    });
    expect(resultOf(result)).toEqual({ name });
  });

  it('takes 5 MB through an upload URL, and gives the handler what HTTP gives it', async () => {
    const client = await started.connect();
    const args = { id: 'a', title: 'Large', file: { name: 'large.pdf' } };
    const { url, upload } = await askForUpload(client, 'one', args);
    expect((await put(url, LARGE)).status).toBe(200);
    const result = await client.callTool({
      name: 'one',
      arguments: { ...args, file: { ...args.file, upload } },
    });

    const file = new File([LARGE], 'large.pdf', { type: 'application/pdf' });
    const http = await fetch(
      `${started.origin}/folders/a`,
      post('', ['title', 'Large'], ['file', file]),
    );
    expect(resultOf(result)).toEqual(await http.json());
    expect(resultOf(result).file.hash).toBe(hashOf(LARGE));
  });
});

describe('@fastify/multipart', () => {
  const read = async (part: any) =>
    seen({ ...part, originalname: part.filename, buffer: await part.toBuffer() });

  @Controller()
  class PartsController {
    @Post('documented')
    @McpTool({ name: 'documented' })
    @ApiConsumes('multipart/form-data')
    @ApiBody({
      schema: {
        type: 'object',
        required: ['scan'],
        properties: { scan: { type: 'string', format: 'binary' }, title: { type: 'string' } },
      },
    })
    async documented(@Req() request: any) {
      const part = await request.file();
      return { title: part.fields.title?.value, file: await read(part) };
    }

    @Post('named')
    @McpTool({ name: 'named', files: [{ name: 'scans', maxCount: 9 }] })
    async named(@Req() request: any) {
      const files = [];
      for await (const part of request.files({ limits: { fileSize: 100 } }))
        files.push(await read(part));
      return files;
    }
  }

  it('gives request.file() and request.files() what HTTP gives them', async () => {
    const { app, connect, logs } = await startApp({
      adapter: fastify,
      controllers: [PartsController],
      setup: registerMultipart,
    });
    await checkHttpParity(app, [
      {
        tool: 'documented',
        arguments: { scan: image, title: 'Dot' },
        request: post('/documented', ['title', 'Dot'], ['scan', imageFile]),
        status: 201,
      },
      {
        tool: 'named',
        arguments: { scans: [note, image] },
        request: post('/named', ['scans', noteFile], ['scans', imageFile]),
        status: 201,
      },
      {
        tool: 'named',
        arguments: { scans: [{ ...note, text: 'x'.repeat(101) }] },
        request: post('/named', ['scans', new File(['x'.repeat(101)], note.name)]),
        status: 413,
      },
    ]);

    const client = await connect();
    const { url, upload } = await askForUpload(client, 'documented', { scan: { name: 'large' } });
    await put(url, LARGE);
    const call = (scan: unknown) => client.callTool({ name: 'documented', arguments: { scan } });
    expect(resultOf(await call({ name: 'large', upload })).file).toEqual({
      field: 'scan',
      name: 'large',
      type: 'application/octet-stream',
      hash: hashOf(LARGE),
    });
    // The handler would read the first, and say nothing of the second.
    expect(errorOf(await call([note, image])).message).toContain('"scan" takes one file.');
    expect(logs.warn).toEqual([]);
  });
});
