import {
  Body,
  Controller,
  Get,
  Headers,
  Param,
  Patch,
  Post,
  Put,
  RawBody,
  Res,
  UnsupportedMediaTypeException,
  UseInterceptors,
  VersioningType,
} from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { McpTool } from 'nestjs-mcp-controllers';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import {
  askForUpload,
  bytesOf,
  formOf,
  hashOf,
  interceptorsOf,
  PNG,
  put,
} from '../bodies/support.js';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp, textOf } from '../support/app.js';

const FORM = 'application/x-www-form-urlencoded';
const PATCH = 'application/json-patch+json';

class Operation {
  @ApiProperty() op!: string;
  @ApiProperty() path!: string;
}

class Filter {
  @ApiProperty() city!: string;
}

class SearchDto {
  @ApiProperty() q!: string;
  @ApiPropertyOptional({ type: [String] }) tags?: string[];
  @ApiPropertyOptional({ type: Filter }) where?: Filter;
}

@Controller()
class BodiesController {
  @Put('pages/:slug')
  @McpTool({ name: 'markdown' })
  @ApiConsumes('text/markdown')
  markdown(
    @Param('slug') slug: string,
    @Body() text: string,
    @Headers('content-type') type: string,
  ) {
    return { slug, text, type };
  }

  @Put('nested/:slug')
  @McpTool({ name: 'nested', consumes: 'text/markdown', arguments: 'nested' })
  nested(@Param('slug') slug: string, @Body() text: string) {
    return { slug, text };
  }

  @Patch('pages/:slug')
  @McpTool({ name: 'patch' })
  @ApiConsumes(PATCH)
  @ApiBody({ type: [Operation] })
  patch(@Body() operations: Operation[], @Headers('content-type') type: string) {
    if (type !== PATCH) throw new UnsupportedMediaTypeException();
    return operations;
  }

  @Post('form')
  @McpTool({ name: 'form', consumes: FORM })
  form(@Body() dto: SearchDto, @Headers('content-type') type: string) {
    return { dto, type: type.split(';')[0] };
  }

  @Post('documented-form')
  @McpTool({ name: 'documented_form' })
  @ApiConsumes(FORM, 'multipart/form-data')
  documentedForm(@Body() _dto: SearchDto, @Headers('content-type') type: string) {
    return { type };
  }

  @Put('blobs/:id')
  @McpTool({ name: 'bytes' })
  @ApiConsumes('application/octet-stream')
  bytes(@Param('id') id: string, @Body() bytes: Buffer, @Headers('content-type') type: string) {
    return { id, type, hash: hashOf(bytes) };
  }

  @Post('images')
  @McpTool({ name: 'image', consumes: 'image/*' })
  image(@RawBody() bytes: Buffer, @Headers('content-type') type: string) {
    return { type, hash: hashOf(bytes) };
  }

  @Get('export')
  @McpTool({ name: 'export', accept: ['text/csv', 'application/json'] })
  export(@Headers('accept') accept: string, @Res({ passthrough: true }) response: any) {
    if (accept.startsWith('application/json')) return [{ id: 1 }];
    if (!accept.startsWith('text/csv')) return undefined;
    (response.raw ?? response).setHeader('content-type', 'text/csv');
    return 'id\n1\n';
  }

  @Get('feed')
  @McpTool({ name: 'feed', accept: 'application/atom+xml' })
  feed(@Headers('accept') accept: string) {
    return { accept };
  }
}

const LIMIT = 6_000_000;

function addParsers(app: any, adapter: string) {
  if (adapter !== 'fastify') {
    app.useBodyParser('json', { type: ['application/json', PATCH] });
    app.useBodyParser('text', { type: 'text/markdown', limit: 100 });
    app.useBodyParser('raw', { type: ['application/octet-stream', 'image/png'], limit: LIMIT });
    return;
  }
  const add = (type: string, bodyLimit: number, parse: (bytes: Buffer) => unknown) =>
    app
      .getHttpAdapter()
      .getInstance()
      .addContentTypeParser(
        type,
        { parseAs: 'buffer', bodyLimit },
        async (request: any, bytes: Buffer) => parse((request.rawBody = bytes)),
      );
  add(PATCH, LIMIT, (bytes) => JSON.parse(String(bytes)));
  add('text/markdown', 100, String);
  for (const type of ['application/octet-stream', 'image/png']) add(type, LIMIT, (bytes) => bytes);
}

describe.each(adapters)('bodies that are not plain JSON on $name', (adapter) => {
  const NoFiles = interceptorsOf(adapter)?.NoFilesInterceptor;

  @Controller()
  class MultipartController {
    @Post('multipart')
    @McpTool({ name: 'multipart', consumes: 'multipart/form-data' })
    @UseInterceptors(...(NoFiles ? [NoFiles()] : []))
    multipart(@Body() dto: SearchDto, @Headers('content-type') type: string) {
      return { dto, type: type.split(';')[0] };
    }
  }

  let started: Awaited<ReturnType<typeof startApp>>;
  let call: (name: string, args?: object) => Promise<any>;
  let client: Awaited<ReturnType<typeof started.connect>>;
  beforeAll(async () => {
    started = await startApp({
      adapter,
      controllers: [BodiesController, MultipartController],
      appOptions: { rawBody: true },
      setup: (app) => addParsers(app, adapter.name),
    });
    client = await started.connect();
    call = (name, args) => client.callTool({ name, arguments: { ...args } });
  });

  it('answers as HTTP does', async () => {
    const typed = (method: string, url: string, type: string, body: unknown) => ({
      method,
      url,
      headers: { 'content-type': type },
      body,
    });
    const text = '# Ünï\r\n\n{"a": 1}\n';
    const operations = [{ op: 'remove', path: '/a' }];
    const dot = { name: 'dot.png', data: PNG.toString('base64') };
    await checkHttpParity(started.app, [
      {
        tool: 'markdown',
        arguments: { slug: 'a', body: text },
        request: typed('PUT', '/pages/a', 'text/markdown', text),
        status: 200,
      },
      {
        tool: 'markdown',
        arguments: { slug: 'a', body: '[1]' },
        request: typed('PUT', '/pages/a', 'text/markdown', '[1]'),
        status: 200,
      },
      {
        tool: 'markdown',
        arguments: { slug: 'a', body: '' },
        request: typed('PUT', '/pages/a', 'text/markdown', ''),
        status: 200,
      },
      {
        tool: 'markdown',
        arguments: { slug: 'a', body: 'x'.repeat(101) },
        request: typed('PUT', '/pages/a', 'text/markdown', 'x'.repeat(101)),
        status: 413,
      },
      {
        tool: 'nested',
        arguments: { params: { slug: 'a' }, body: text },
        request: typed('PUT', '/nested/a', 'text/markdown', text),
        status: 200,
      },
      {
        tool: 'patch',
        arguments: { params: { slug: 'a' }, body: operations },
        request: typed('PATCH', '/pages/a', PATCH, operations),
        status: 200,
      },
      {
        tool: 'form',
        arguments: { q: 'a&b=c +é', tags: ['x', 'y'] },
        request: {
          method: 'POST',
          url: '/form',
          body: new URLSearchParams('q=a%26b%3Dc+%2Bé&tags=x&tags=y'),
        },
        status: 201,
      },
      {
        tool: 'documented_form',
        arguments: { q: 'a' },
        request: { method: 'POST', url: '/documented-form', body: { q: 'a' } },
        status: 201,
      },
      {
        tool: 'bytes',
        arguments: { id: '1', body: dot },
        request: typed('PUT', '/blobs/1', 'application/octet-stream', PNG),
        status: 200,
      },
      {
        tool: 'image',
        arguments: { body: dot },
        request: { method: 'POST', url: '/images', body: new Blob([PNG], { type: 'image/png' }) },
        status: 201,
      },
      { tool: 'export', request: { url: '/export', headers: { accept: 'text/csv' } }, status: 200 },
      {
        tool: 'export',
        arguments: { accept: 'application/json' },
        request: { url: '/export' },
        status: 200,
      },
      {
        tool: 'feed',
        request: { url: '/feed', headers: { accept: 'application/atom+xml' } },
        status: 200,
      },
      ...(NoFiles
        ? [
            {
              tool: 'multipart',
              arguments: { q: 'a' },
              request: { method: 'POST', url: '/multipart', body: formOf(['q', 'a']) },
              status: 201,
            },
          ]
        : []),
    ]);
    expect(textOf(await call('export'))).toBe('id\n1\n');
    expect(started.logs.warn).toEqual([]);
  });

  it("writes a form's objects as the adapter's parser reads them, and tells of what it cannot write", async () => {
    const where = { city: 'Oslo' };
    const { dto } = resultOf(await call('form', { q: 'a\nb', where, tags: ['x'] }));
    expect(dto).toEqual(
      adapter.name === 'fastify'
        ? { q: 'a\nb', where: JSON.stringify(where), tags: 'x' }
        : { q: 'a\nb', where, tags: ['x'] },
    );
    if (NoFiles) {
      const sent = { q: 'a\nb\r\n--c', where, tags: ['x'] };
      expect(resultOf(await call('multipart', sent)).dto).toEqual(sent);
    }
    const emptied = await call('form', { q: 'a', tags: [] });
    expect(errorOf(emptied).message).toContain('"tags" holds an empty list');
    expect(errorOf(await call('form', { q: 'a', tags: ['x', null] })).message).toContain(
      '"tags" holds null',
    );
    expect(errorOf(await call('form', { q: 'a', tags: Array(1000).fill('x') })).message).toContain(
      '1000 values',
    );
  });

  it('takes 5 MB as a raw body through an upload URL', async () => {
    const large = bytesOf(5_000_000);
    const { url, upload } = await askForUpload(client, 'bytes', {
      id: '1',
      body: { name: 'large' },
    });
    await put(url, large);
    const result = await call('bytes', { id: '1', body: { name: 'large', upload } });
    expect(resultOf(result).hash).toBe(hashOf(large));
  });

  it('names what the agent must mend', async () => {
    const messageOf = async (name: string, args: object) => errorOf(await call(name, args)).message;
    expect(await messageOf('markdown', { slug: 'a' })).toContain('"body" is required.');
    expect(await messageOf('markdown', { slug: 'a', body: { a: 1 } })).toContain(
      '"body" must be a string.',
    );
    expect(await messageOf('image', { body: { name: 'a.txt', text: 'a' } })).toContain(
      '"body.mimeType" must be image/*.',
    );
    expect(await messageOf('export', { accept: 'text/html' })).toContain(
      '"accept" must be one of: "text/csv"',
    );
  });
});

it('asks for both the media type and the version', async () => {
  @Controller({ path: 'report', version: '2' })
  class ReportController {
    @Get() @McpTool({ name: 'report', accept: 'text/csv' }) report(
      @Headers('accept') accept: string,
    ) {
      return { accept };
    }
  }
  const { connect } = await startApp({
    controllers: [ReportController],
    setup: (app) => app.enableVersioning({ type: VersioningType.MEDIA_TYPE, key: 'v=' }),
  });
  const result = await (await connect()).callTool({ name: 'report' });
  expect(resultOf(result)).toEqual({ accept: 'text/csv;v=2' });
});
