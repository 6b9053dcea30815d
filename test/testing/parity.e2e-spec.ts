import {
  Body,
  ConflictException,
  Controller,
  Delete,
  ForbiddenException,
  Get,
  HttpCode,
  Param,
  Post,
  Redirect,
  Req,
  Res,
  StreamableFile,
  UseGuards,
  type ExecutionContext,
  type INestApplication,
} from '@nestjs/common';
import { getMcpCall, McpModule, McpTool } from 'nestjs-mcp-controllers';
import {
  checkHttpParity,
  type McpParityCase,
  type McpParityOptions,
} from 'nestjs-mcp-controllers/testing';
import { adapters } from '../support/adapters.js';
import { createApp } from './support.js';

const VALUES: Record<string, unknown> = {
  number: 5,
  flag: false,
  null: null,
  none: undefined,
  text: 'plain',
  digits: '5',
  list: [{ a: 1 }],
};
const rows: object[] = [];

class AdminGuard {
  canActivate(context: ExecutionContext) {
    const { authorization } = context.switchToHttp().getRequest().headers;
    if (!authorization) return false;
    if (authorization !== 'admin') throw new ForbiddenException('Admins only');
    return true;
  }
}

@Controller()
class ThingsController {
  @Get('values/:kind')
  @McpTool({ name: 'value' })
  value(@Param('kind') kind: string) {
    if (kind === 'crash') throw new Error('boom');
    if (kind === 'secret') throw new ConflictException({ password: 'hunter2' });
    if (kind in VALUES) return VALUES[kind];
    return new StreamableFile(Buffer.from(kind), { type: kind.replace('-', '/') });
  }

  @Post('rows')
  @McpTool({ name: 'create' })
  create(@Body() body: any) {
    rows.push(body);
    return { id: rows.length, owner: { id: body.owner }, tags: [{ at: rows.length }] };
  }

  @Delete('rows')
  @HttpCode(204)
  @UseGuards(AdminGuard)
  @McpTool({ name: 'clear' })
  clear() {}

  @Get('old')
  @Redirect('/new')
  @McpTool({ name: 'old' })
  old() {}

  @Get('untyped')
  @McpTool({ name: 'untyped' })
  untyped(@Res() response) {
    (response.raw ?? response).end(Buffer.from([0, 255]));
  }

  @Get('leak')
  @McpTool({ name: 'leak' })
  leak(@Req() request: object) {
    return { items: [{ id: 1, ...(getMcpCall(request) && { hash: 'x' }) }] };
  }

  @Get('accepted')
  @HttpCode(202)
  accepted() {
    return VALUES.list;
  }

  @Get('hang')
  @McpTool({ name: 'hang', timeoutMs: 50 })
  hang(@Res() _response: unknown) {}

  @McpTool({ name: 'standalone' })
  standalone() {
    return VALUES.list;
  }
}

const value = (kind: string, url = `/values/${kind}`): McpParityCase => ({
  tool: 'value',
  arguments: { kind },
  request: { url },
});
const create = (owner = 'ann'): McpParityCase => ({
  tool: 'create',
  arguments: { owner: 'ann' },
  request: { method: 'post', url: '/rows', body: { owner } },
});
const clear: McpParityCase = { tool: 'clear', request: { method: 'DELETE', url: '/rows' } };

describe.each(adapters)('on $name', (adapter) => {
  let app: INestApplication;
  beforeAll(async () => {
    const mcp = McpModule.forRoot({
      authorizer: {
        authorize: ({ request: { headers } }) =>
          headers.authorization !== 'bad' && {
            subject: 'ann',
            ...(headers.authorization === 'guest' && { tools: [] }),
          },
      },
    });
    app = await createApp({ controllers: [ThingsController], imports: [mcp] }, adapter);
    await app.init();
  });
  beforeEach(() => void rows.splice(0));

  const differences = (cases: McpParityCase[], options?: McpParityOptions) =>
    checkHttpParity(app, cases, options).then(
      () => [],
      (error) => {
        if (!error.differences) throw error;
        return error.differences.map(({ at, tool, http }: any) => [at, tool, http]);
      },
    );

  it.each(['modern', 'legacy'] as const)('passes every kind of equal answer: %s', async (era) => {
    const kinds = [...Object.keys(VALUES), 'image-png', 'application-pdf', 'crash'];
    const cases = [
      ...kinds.map((kind) => value(kind)),
      { ...clear, status: 204 },
      { ...clear, headers: { authorization: 'user' }, status: 403 },
      { tool: 'old', request: { url: '/old' }, status: 302 },
      { tool: 'untyped', request: { url: '/untyped' } },
      { tool: 'standalone', request: { url: '/accepted' } },
    ];
    expect(await differences(cases, { era, headers: { Authorization: 'admin' } })).toEqual([]);
  });

  it('reports a field that only the agent gets, even one that may vary', async () => {
    const cases = [{ tool: 'leak', request: { url: '/leak' } }];
    expect(await differences(cases, { varying: ['hash'] })).toEqual([
      ['body.items.0.hash', 'x', undefined],
    ]);
  });

  it('reports two successes with different statuses', async () => {
    expect(await differences([value('list', '/accepted')])).toEqual([['status', 200, 202]]);
  });

  it('keeps the statuses of checks that run at once apart', async () => {
    const admin = { headers: { authorization: 'admin' } };
    const runs = [clear, value('list'), clear, value('list')].map((one) =>
      differences([one], admin),
    );
    expect(await Promise.all(runs)).toEqual([[], [], [], []]);
  });

  it('reports other text, other bytes and a missing body, in every case', async () => {
    const found = await differences([
      value('text', '/values/digits'),
      value('image-png', '/values/image-gif'),
      value('text', '/values/none'),
    ]);
    expect(found).toEqual([
      ['body', 'plain', '5'],
      ['body.mimeType', 'image/png', 'image/gif'],
      ['body.sha256', expect.any(String), expect.any(String)],
      ['body', 'plain', undefined],
    ]);
  });

  it('reports a success against a refusal', async () => {
    const request = { ...clear.request, headers: { authorization: 'user' } };
    for (const tool of ['clear', 'standalone']) {
      const found = await differences([{ tool, request, headers: { authorization: 'admin' } }]);
      expect(found[0]).toEqual(['status', tool === 'clear' ? 204 : 'a success', 403]);
    }
  });

  it('knows what the server redacts, and reports what it refuses on its own', async () => {
    expect(await differences([value('secret')])).toEqual([]);
    expect(await differences([value('list')], { headers: { authorization: 'bad' } })).toEqual([
      ['status', 401, 200],
    ]);
    expect(await differences([{ ...value('list'), tool: 'nope' }])).toEqual([
      ['status', expect.stringContaining('nope'), 200],
    ]);
  });

  it.each(['modern', 'legacy'] as const)(
    'takes a hidden tool to equal a route that refuses, and no other: %s',
    async (era) => {
      const cases = [{ ...clear, status: 403 }, value('list'), { ...clear, tool: 'misspelt' }];
      expect(await differences(cases, { era, headers: { authorization: 'guest' } })).toEqual([
        ['status', 'a hidden tool', 200],
        ['status', expect.stringContaining('misspelt'), 403],
      ]);
    },
  );

  it('fails two equal refusals when the case expects a success', async () => {
    await expect(checkHttpParity(app, [{ ...clear, name: 'clears', status: 204 }])).rejects.toThrow(
      'clears: at status, the tool gave 403 and HTTP gave 403, and 204 was expected',
    );
  });

  it('compares writes from the same data with `reset`', async () => {
    expect(await differences([create()])).toEqual([
      ['body.id', 2, 1],
      ['body.tags.0.at', 2, 1],
    ]);
    expect(await differences([create()], { reset: async () => rows.splice(0) })).toEqual([]);
  });

  it('lets a key vary at any depth, and a path only there', async () => {
    expect(await differences([create('bob')], { varying: ['id', 'at'] })).toEqual([]);
    const byPath = { ...create('bob'), varying: ['body.id'] };
    expect(await differences([byPath], { varying: ['body.tags.*.at'] })).toEqual([
      ['body.owner.id', 'ann', 'bob'],
    ]);
  });

  it('gives up on a request that is never answered', async () => {
    const [first] = await differences([{ tool: 'hang', request: { url: '/hang' } }]);
    expect(first).toEqual(['status', 504, expect.stringContaining('no whole answer')]);
  });

  it('refuses a bad case before any has run, and a check of nothing', async () => {
    const bad = { tool: 'value', args: {}, request: { url: 'values' } };
    await expect(checkHttpParity(app, [create(), bad])).rejects.toThrow(
      /In case 2, `args` is not an option.*`request.url` must be a path/,
    );
    const unset = { ...clear, headers: { authorization: undefined as any } };
    await expect(checkHttpParity(app, [create(), unset])).rejects.toThrow('"authorization"');
    expect(rows).toEqual([]);
    await expect(checkHttpParity(app, [])).rejects.toThrow('at least one case');
  });
});
