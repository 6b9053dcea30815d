import {
  Body,
  Controller,
  createParamDecorator,
  Get,
  Headers,
  Injectable,
  ParseFilePipe,
  Post,
  Query,
  RawBody,
  Req,
  Res,
  SetMetadata,
  UploadedFile,
  UseInterceptors,
} from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import { ApiBody, ApiConsumes, ApiHeader, ApiProperty } from '@nestjs/swagger';
import { McpTool } from 'nestjs-mcp-controllers';
import { findHost } from '../../src/module/server-host.js';
import { MemoryStore } from '../../src/store/memory.store.js';
import { fastify, nestMajor } from '../support/adapters.js';
import { resultOf, startApp, type AppSpec } from '../support/app.js';
import { interceptorsOf } from './support.js';

class NoteDto {
  @ApiProperty() title!: string;
}

const bootError = (spec: AppSpec) =>
  startApp(spec).then(
    () => 'it booted',
    (error) => error.message,
  );

async function toolsOf(spec: AppSpec) {
  const started = await startApp(spec);
  return { ...started, tools: findHost(started.app)!.endpoints[0].server.catalog.tools };
}

describe('a boot warning names the option', () => {
  const Payload = createParamDecorator((_, context) => context.switchToHttp().getRequest().body);
  const Paging = createParamDecorator((_, context) => {
    const { query } = context.switchToHttp().getRequest();
    return query;
  });
  const User = createParamDecorator((_, context) => context.switchToHttp().getRequest().user);
  // What @TsRestHandler() records. Its package does not install beside Nest 12.
  const Contract = (appRoute: object) =>
    SetMetadata(Symbol('ts-rest-app-route'), { appRoute, routeKey: null });
  // Replaces the method with one that inherits its metadata.
  const Wrapped: MethodDecorator = (_prototype, _name, descriptor: PropertyDescriptor) => {
    descriptor.value = Object.setPrototypeOf(function wrapper() {}, descriptor.value);
  };

  @Controller()
  class RoutesController {
    private readonly db = { query: (_sql: string) => [], body: 1 };

    @Get('a') @McpTool({ name: 'accept' }) a(@Headers('Accept') _accept: string) {}
    @Get('b') @McpTool({ name: 'header' }) @ApiHeader({ name: 'X-Shop', required: true }) b() {}
    @Post('c') @McpTool({ name: 'precondition' }) c(@Headers('if-match') _tag: string) {}
    @Post('d') @McpTool({ name: 'decorator' }) d(@Payload() _body: unknown) {}
    @Get('e') @McpTool({ name: 'paging' }) e(@Paging() _query: unknown) {}
    @Post('f') @McpTool({ name: 'contract' }) @Contract({ body: {} }) f() {}
    @Post('wrapped') @McpTool({ name: 'wrapped' }) @Wrapped @Contract({ body: {} }) wrapped() {}
    @Post('g') @McpTool({ name: 'request' }) g(@Req() req: any) {
      return req.body;
    }
    @Post('h') @McpTool({ name: 'upload' }) h(@Req() request: any) {
      return request.file();
    }
    @Post('i') @McpTool({ name: 'raw' }) i(@RawBody() _bytes: Buffer) {}
    @Post('j') @McpTool({ name: 'buffer' }) j(@Body() _bytes: Buffer) {}
    @Post('k') @McpTool({ name: 'text' }) k(@Body() _text: string) {}
    @Post('l') @McpTool({ name: 'form' }) @ApiConsumes('multipart/form-data') l(
      @Req() _request: unknown,
    ) {}

    @Get('q') @McpTool({ name: 'negotiates' }) q(@Req() request: any) {
      return request.accepts('csv', 'json');
    }

    @Get('r') @McpTool({ name: 'all_headers' }) r(@Headers() all: any) {
      return all['accept'];
    }
    @Get('s') @McpTool({ name: 'picked_header' }) s(
      @Query('q') _q: string,
      @Headers() { host, accept }: any,
    ) {
      return [host, accept];
    }
    @Get('t') @McpTool({ name: 'formats' }) t(@Res() reply: any) {
      reply.format({ csv: () => reply.send('a') });
    }
    @Post('u') @McpTool({ name: 'other_name' }) u(@Req() r: any) {
      return r.body;
    }
    @Post('v') @McpTool({ name: 'picked_body' }) v(@Req() { user, body }: any) {
      return [user, body];
    }
    @Get('w') @McpTool({ name: 'picked_later' }) w(@Req() incoming: any) {
      const { query } = incoming;
      const { accept } = incoming.headers;
      return [query, accept];
    }

    @Post('m')
    @McpTool({ name: 'mended', accept: 'text/csv', headers: ['x-shop'], body: NoteDto })
    @ApiHeader({ name: 'X-Shop', required: true })
    m(@Headers('accept') _accept: string, @Payload() body: unknown) {
      return body;
    }

    @Post('n')
    @McpTool({ name: 'needs_nothing' })
    @ApiHeader({ name: 'Authorization', required: true })
    @ApiHeader({ name: 'X-Trace' })
    @Contract({ body: Symbol('none') })
    n(@User() _user: unknown, @Headers('user-agent') _agent: string) {}

    @Post('o') @McpTool({ name: 'reads_other_things' }) o(@Req() request: any) {
      const { body } = this.db;
      return [body, request.user, this.db.query('a'), this.db.body];
    }
  }

  @Controller()
  @ApiHeader({ name: 'X-Region', required: true })
  class RegionalController {
    @Get('p') @McpTool({ name: 'class_header' }) p() {}
  }

  let app: Awaited<ReturnType<typeof toolsOf>>;
  beforeAll(async () => {
    app = await toolsOf({ controllers: [RoutesController, RegionalController] });
  });

  it.each([
    ['accept', '`accept: ['],
    ['negotiates', '`accept: ['],
    ['all_headers', '`accept: ['],
    ['picked_header', '`accept: ['],
    ['formats', '`accept: ['],
    ['picked_later', '`accept: ['],
    ['picked_later', 'Describe it with `query`'],
    ['other_name', 'Describe it with `body`'],
    ['picked_body', 'Describe it with `body`'],
    ['header', "`headers: ['X-Shop']`"],
    ['class_header', "`headers: ['X-Region']`"],
    ['precondition', "`headers: ['if-match']`"],
    [
      'decorator',
      'a custom decorator, and the tool has no argument for it. Describe it with `body`',
    ],
    ['paging', 'Describe it with `query`'],
    [
      'contract',
      'a ts-rest contract, and the tool has no argument for it. Describe it with `body`',
    ],
    ['wrapped', 'a ts-rest contract'],
    ['request', '@Req(), and the tool has no argument for it. Describe it with `body`'],
    ['upload', '`files: ['],
    ['form', '`files: ['],
    ['raw', '`consumes: '],
    ['buffer', '`consumes: '],
    ['text', '`consumes`'],
  ])('for %s', (name, fix) => {
    expect(app.tools.get(name)!.signature.warnings).toContainEqual(expect.stringContaining(fix));
  });

  it('in the log, with the tools that it is about', () => {
    expect(app.logs.warn).toContainEqual(
      expect.stringMatching(/RoutesController\.a\b.*`accept: \[/),
    );
  });

  it('for no route that has what it needs', async () => {
    for (const name of ['mended', 'needs_nothing', 'reads_other_things'])
      expect(app.tools.get(name)!.signature.warnings).toEqual([]);
    const result = await (
      await app.connect()
    ).callTool({ name: 'mended', arguments: { title: 'a' } });
    expect(resultOf(result)).toEqual({ title: 'a' });
  });
});

it("reads a subclass of Nest's interceptor, and runs none of the app's own code for that", async () => {
  const ran = jest.fn();
  @Injectable()
  class Audit {
    intercept = ran;
  }
  @Injectable()
  class Logged extends FileInterceptor('scan') {
    intercept(context: any, next: any) {
      ran();
      return super.intercept(context, next);
    }
  }
  @Controller()
  @ApiConsumes('text/plain')
  class ScansController {
    @Post('a') @McpTool({ name: 'scan' }) @UseInterceptors(Audit, Logged) a(
      @UploadedFile() _file: unknown,
    ) {}
    @Post('b') @McpTool({ name: 'no_body' }) b(@Query('q') _q: string, @Req() _request: unknown) {}
  }
  const { tools } = await toolsOf({ controllers: [ScansController] });
  expect(Object.keys(tools.get('scan')!.info.inputSchema.properties!)).toEqual(['scan']);
  expect(Object.keys(tools.get('no_body')!.info.inputSchema.properties!)).toEqual(['q']);
  expect(ran).not.toHaveBeenCalled();
});

(nestMajor >= 12 ? it : it.skip)(
  'streams a file on Fastify once `files` names its field',
  async () => {
    const set = Object.getOwnPropertyDescriptor(Map.prototype, 'set');
    const { FileStreamInterceptor, FileInterceptor: Buffered } = interceptorsOf(fastify) as any;
    @Controller()
    class StreamController {
      @Post('a')
      @McpTool({ name: 'stream', files: ['video'] })
      @UseInterceptors(FileStreamInterceptor('video'))
      async a(@UploadedFile() file: any, @Body() { title }: NoteDto) {
        return [title, String(Buffer.concat(await file.stream.toArray()))];
      }

      @Post('b') @McpTool() @UseInterceptors(Buffered('file')) b() {}
    }
    const { connect } = await startApp({ adapter: fastify, controllers: [StreamController] });
    const args = { video: { name: 'a', text: 'frames' }, title: 'Clip' };
    expect(resultOf(await (await connect()).callTool({ name: 'stream', arguments: args }))).toEqual(
      ['Clip', 'frames'],
    );
    expect(Object.getOwnPropertyDescriptor(Map.prototype, 'set')).toEqual(set);
  },
);

it('takes file fields from Swagger, where the pipe has the last word on `required`', async () => {
  class ScansDto {
    @ApiProperty({ type: 'array', items: { type: 'string', format: 'binary' } }) scans!: unknown[];
    @ApiProperty({ type: 'file' as any, description: 'The front.' }) cover!: unknown;
  }
  const optional = new ParseFilePipe({ fileIsRequired: false });
  @Controller()
  @ApiConsumes('multipart/form-data')
  class ScansController {
    @Post('a') @McpTool({ name: 'dto' }) a(@Body() _dto: ScansDto) {}

    @Post('b')
    @McpTool({ name: 'schema' })
    @ApiBody({ schema: { required: ['logo'], properties: { logo: { type: 'file' } } } })
    b(@UploadedFile(optional) _file: unknown) {}
  }
  const { tools } = await toolsOf({ controllers: [ScansController] });
  const file = { type: 'object', required: ['name'] };
  expect(tools.get('dto')!.info.inputSchema).toMatchObject({
    required: ['scans', 'cover'],
    properties: {
      scans: { items: file },
      cover: { ...file, description: expect.stringContaining('The front.') },
    },
  });
  const { properties, required } = tools.get('schema')!.info.inputSchema;
  expect([properties, required]).toMatchObject([{ logo: file }, undefined]);
});

it('stops the boot for options that cannot work, with the fix', async () => {
  const Upload = UseInterceptors(FileInterceptor('file'));
  @Controller()
  class BadController {
    @Post('a') @McpTool() unnamed(@UploadedFile() _file: unknown) {}
    @Post('b') @McpTool({ files: ['photo'] }) @Upload misnamed(@UploadedFile() _file: unknown) {}
    @Post('c') @McpTool({ consumes: 'text/plain' }) @Upload text(@UploadedFile() _file: unknown) {}
    @Post('d') @McpTool({ consumes: 'multipart' }) word() {}
    @Post('e') @McpTool({ accept: [] }) empty() {}
    @Post('f') @McpTool({ consumes: 'multipart/form-data' }) list(@Body() _all: string[]) {}
    @Post('g') @McpTool({ consumes: 'text/csv; charset=latin1' }) charset() {}
    @Get('h') @McpTool({ consumes: 'text/csv' }) read() {}
    @McpTool({ files: ['file'] }) standalone() {}
    @McpTool() routeless(@UploadedFile() _file: unknown) {}
  }
  const message = await bootError({ controllers: [BadController] });
  for (const expected of [
    /BadController\.unnamed .*Name it, as in `files: \['file'\]`/,
    /BadController\.misnamed .*"photo", but its interceptor takes file/,
    /BadController\.text .*Remove `consumes`/,
    /BadController\.word .*`consumes` .*a media type/,
    /BadController\.empty .*`accept` .*not empty/,
    /BadController\.list .*a form has fields/,
    /BadController\.charset .*UTF-8/,
    /BadController\.read .*GET request has no body/,
    /BadController\.standalone .*`files` is for routes/,
    /BadController\.routeless .*only a tool with a route/,
  ])
    expect(message).toMatch(expected);
});

it('warns that replicas need one secret for their upload URLs', async () => {
  @Controller()
  class BlobsController {
    @Post('a') @McpTool({ consumes: 'image/png' }) save() {}
  }
  const { logs } = await startApp({
    controllers: [BlobsController],
    mcp: { store: new MemoryStore() },
  });
  expect(logs.warn).toEqual([expect.stringMatching(/upload URLs.*`confirmation\.secret`/)]);
});
