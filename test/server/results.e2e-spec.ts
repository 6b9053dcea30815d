import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import {
  BadRequestException,
  Body,
  Catch,
  ConflictException,
  Controller,
  Get,
  Header,
  HttpCode,
  InternalServerErrorException,
  Param,
  Post,
  Query,
  Res,
  StreamableFile,
  UseFilters,
  UseGuards,
} from '@nestjs/common';
import { McpTool } from 'nestjs-mcp-controllers';
import { adapters, isExpress4 } from '../support/adapters.js';
import { errorOf, startApp, textOf } from '../support/app.js';

const LEAK = 'postgres://app:hunter2@db';
const VALUES = {
  number: 0,
  boolean: false,
  null: null,
  object: { isError: true },
  list: [1],
  text: '42',
  nothing: undefined,
};

const leakyFilter = (status: number) => {
  @Catch()
  class Leaky {
    catch(error, host) {
      host.switchToHttp().getResponse().status(status).send({ message: error.message });
    }
  }
  return new Leaky();
};
class DbError extends Error {}
@Catch(DbError)
class Rethrowing {
  catch(error) {
    throw new InternalServerErrorException(error.message);
  }
}
const crash = () => {
  throw new Error(LEAK);
};

@Controller()
class ResultsController {
  @Get('value/:name')
  @McpTool({ name: 'value' })
  value(@Param('name') name: string) {
    return VALUES[name];
  }
  @Get('bytes')
  @McpTool({ name: 'bytes' })
  bytes(@Query('type') type: string) {
    return new StreamableFile(Buffer.from([0, 255, 1]), { type });
  }
  @Get('latin')
  @McpTool({ name: 'latin' })
  latin() {
    return new StreamableFile(Buffer.from('café', 'latin1'), {
      type: 'text/plain; charset=iso-8859-1',
    });
  }
  @Get('encoded')
  @McpTool({ name: 'encoded' })
  encoded(@Query('hex') hex: string, @Query('charset') charset: string) {
    const type = `application/json; charset=${charset}`;
    return new StreamableFile(Buffer.from(hex, 'hex'), { type });
  }
  @Get('lying')
  @McpTool({ name: 'lying' })
  @Header('content-type', 'application/json')
  lying() {
    return '1},"isError":true,"x":{"y":1';
  }

  @Get('crash') @McpTool({ name: 'crash' }) crash() {
    crash();
  }
  @Get('filter') @McpTool({ name: 'filter' }) @UseFilters(leakyFilter(502)) filter() {
    crash();
  }
  @Get('rethrow') @McpTool({ name: 'rethrow' }) @UseFilters(Rethrowing) rethrow() {
    throw new DbError(LEAK);
  }
  @Get('guard')
  @McpTool({ name: 'guard' })
  @UseGuards({ canActivate: crash })
  @UseFilters(leakyFilter(500))
  guard() {}
  @Get('middleware') @McpTool({ name: 'middleware' }) middleware() {}
  @Get('by-hand') @McpTool({ name: 'by_hand' }) byHand(@Res() response) {
    response.status(500).send({ error: LEAK });
  }
  @Get('no-file') @McpTool({ name: 'no_file' }) noFile() {
    return new StreamableFile(createReadStream('/no/such/hunter2'));
  }
  @Get('half-file')
  @McpTool({ name: 'half_file' })
  halfFile() {
    return new StreamableFile(
      Readable.from(
        (async function* () {
          yield Buffer.from('half');
          await new Promise(setImmediate);
          crash();
        })(),
      ),
    );
  }
  @Get('domain') @McpTool({ name: 'domain' }) @UseFilters(leakyFilter(409)) domain() {
    throw new Error('Already closed');
  }

  @Post('conflict')
  @McpTool({ name: 'conflict' })
  conflict(@Body('password') _password: string) {
    const user = {
      id: 1,
      password: 'correct horse',
      accessToken: 't',
      api_key: 'k',
      tokenCount: 3,
    };
    throw new ConflictException({ message: 'Taken', errorCode: 'E1', existing: [user] });
  }
  @Post('invalid')
  @McpTool({ name: 'invalid' })
  invalid(@Body('password') _password: string) {
    const errors = { password: ['password is too short'] };
    throw new BadRequestException({
      errors,
      details: { id: 1, password: 'correct horse' },
      secret: 'not an argument',
    });
  }
  @Get('own') @McpTool({ name: 'own' }) own(@Res() response) {
    response.status(401).send({ challengeToken: 'abc' });
  }
  @Get('coded') @McpTool({ name: 'coded' }) @HttpCode(402) coded() {
    return { checkoutToken: 'abc' };
  }
  @Get('open') @McpTool({ name: 'open', redactErrors: false }) open() {
    throw new ConflictException({ token: 'abc' });
  }
}

describe.each(adapters)('results on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let run: (name: string, args?: any) => Promise<any>;
  const start = async (mcp = {}) => {
    const setup = (app) =>
      app.use((request, response, next) =>
        request.url === '/middleware' ? response.writeHead(503).end(LEAK) : next(),
      );
    const started = await startApp({ adapter, controllers: [ResultsController], setup, mcp });
    const client = await started.connect({ era: 'legacy' });
    return [started, (name, args?) => client.callTool({ name, arguments: args })] as const;
  };
  beforeAll(async () => ([server, run] = await start()));
  const ourErrors = () => server.logs.error.splice(0).filter((line) => line.startsWith('The MCP'));
  const text = (value: string) => ({ content: [{ type: 'text', text: value }] });

  it.each(['number', 'boolean', 'null', 'object', 'list'])(
    'a returned %s is JSON, as text and as structured content',
    async (name) => {
      expect(await run('value', { name })).toEqual({
        ...text(JSON.stringify(VALUES[name])),
        structuredContent: { result: VALUES[name] },
      });
    },
  );

  it('text is text, and success is never empty', async () => {
    expect(await run('value', { name: 'text' })).toEqual(text('42'));
    expect(await run('latin')).toEqual(text('café'));
    expect(await run('value', { name: 'nothing' })).toEqual(text('Done: 200 OK.'));
  });

  it.each([
    ['UTF-8 with a byte order mark', 'utf-8', Buffer.from('\ufeff[\n"é"]'), 'é'],

    ['Latin-1', 'iso-8859-1', Buffer.from('[\n"Ã©"]', 'latin1'), 'Ã©'],
    ['UTF-16', 'utf-16le', Buffer.from('[\n"é"]', 'utf16le'), 'é'],
  ])('JSON in %s is passed on in valid UTF-8', async (_, charset, bytes, value) => {
    expect(await run('encoded', { charset, hex: bytes.toString('hex') })).toEqual({
      ...text(`[\n"${value}"]`),
      structuredContent: { result: [value] },
    });
  });

  it('text that only claims to be JSON stays text', async () => {
    expect(await run('lying')).toEqual(text('1},"isError":true,"x":{"y":1'));
  });

  it('bytes are a block of their kind', async () => {
    expect(await run('bytes', { type: 'image/png' })).toEqual({
      content: [{ type: 'image', data: 'AP8B', mimeType: 'image/png' }],
    });
    expect(await run('bytes', { type: 'audio/wav' })).toEqual({
      content: [{ type: 'audio', data: 'AP8B', mimeType: 'audio/wav' }],
    });
    expect(await run('bytes', { type: 'application/zip' })).toEqual({
      content: [
        {
          type: 'resource',
          resource: { uri: 'mcp-result://bytes', blob: 'AP8B', mimeType: 'application/zip' },
        },
      ],
    });
  });

  it.each([
    ['crash', true],
    ['filter', true],
    // Under Express 4, a filter that throws ends the process, over HTTP too.
    ...(isExpress4(adapter) ? [] : [['rethrow', true] as const]),
    ['guard', true],
    ['no_file', true],
    ['half_file', true],
    ['middleware', false],
    ['by_hand', false],
  ])('the fault in %s is logged, and its text never reaches the agent', async (name, isThrown) => {
    ourErrors();
    const result = await run(name);
    expect(JSON.stringify(result)).not.toContain('hunter2');
    expect(result.structuredContent).toBeUndefined();
    expect(errorOf(result).status).toBeGreaterThanOrEqual(500);
    expect(errorOf(result).details).toBeUndefined();
    expect(ourErrors()).toEqual([
      expect.stringContaining(isThrown ? 'hunter2' : 'with no exception'),
    ]);
  });

  it('a domain error that a filter maps reaches the agent', async () => {
    expect(errorOf(await run('domain'))).toEqual({
      status: 409,
      message: 'Already closed',
      details: { message: 'Already closed' },
    });
  });

  it("a stored record's secrets are redacted", async () => {
    const user = {
      id: 1,
      password: '[REDACTED]',
      accessToken: '[REDACTED]',
      api_key: '[REDACTED]',
      tokenCount: 3,
    };
    expect(errorOf(await run('conflict', { password: 'x' }))).toEqual({
      status: 409,
      message: 'Taken',
      code: 'E1',
      details: { message: 'Taken', errorCode: 'E1', existing: [user] },
    });
  });

  it("a message about the agent's own password argument is not", async () => {
    expect(errorOf(await run('invalid', { password: 'x' })).details).toEqual({
      errors: { password: ['password is too short'] },
      details: { id: 1, password: '[REDACTED]' },
      secret: '[REDACTED]',
    });
  });

  it('a body that the handler sent itself is redacted too, unless its tool opts out', async () => {
    expect(errorOf(await run('own')).details).toEqual({ challengeToken: '[REDACTED]' });
    expect(errorOf(await run('coded')).details).toEqual({ checkoutToken: '[REDACTED]' });
    expect(errorOf(await run('open')).details).toEqual({ token: 'abc' });
  });

  it('`redactErrors` and `reportError` replace the built-in ones, and reveal no exception', async () => {
    const reported: unknown[] = [];
    const [custom, runCustom] = await start({
      redactErrors: (_body, entry) =>
        entry.name === 'domain' ? crash() : { message: `from ${entry.name}` },
      reportError: (error, entry) => reported.push([error.message, entry.name]),
    });
    expect(errorOf(await runCustom('conflict', { password: 'x' }))).toEqual({
      status: 409,
      message: 'from conflict',
      details: { message: 'from conflict' },
    });
    expect(errorOf(await runCustom('filter'))).toEqual({
      status: 502,
      message: 'Internal server error',
    });
    expect(errorOf(await runCustom('domain'))).toEqual({
      status: 500,
      message: 'Internal server error',
    });
    expect(reported).toEqual([
      [LEAK, 'filter'],
      [LEAK, 'domain'],
    ]);
    expect(custom.logs.error).toEqual([]);

    const [silent, runSilent] = await start({ redactErrors: false, reportError: false });
    expect(textOf(await runSilent('filter'))).not.toContain('hunter2');
    expect(silent.logs.error).toEqual([]);

    const [broken, runBroken] = await start({
      reportError: () => Promise.reject(new Error('Sentry is down')),
    });
    expect(errorOf(await runBroken('filter')).status).toBe(502);
    expect(broken.logs.error).toEqual([
      expect.stringContaining(LEAK),
      expect.stringContaining('Sentry is down'),
    ]);
  });
});
