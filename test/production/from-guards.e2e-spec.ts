import {
  Controller,
  ForbiddenException,
  Get,
  Inject,
  Injectable,
  Module,
  Req,
  Scope,
  SetMetadata,
  UseGuards,
  type ExecutionContext,
} from '@nestjs/common';
import { APP_GUARD, Reflector, REQUEST } from '@nestjs/core';
import { JwtService } from '@nestjs/jwt';
import { AuthGuard, PassportModule, PassportStrategy } from '@nestjs/passport';
import { getMcpCall, McpAuthorizer, McpTool } from 'nestjs-mcp-controllers';
import { ExtractJwt, Strategy } from 'passport-jwt';
import { of } from 'rxjs';
import { adapters } from '../support/adapters.js';
import { resultOf, startApp } from '../support/app.js';
import { bearer, call, list, namesOf, send } from './support.js';

const secret = 'only-for-this-test';
const jwt = new JwtService({ secret });
const ada = bearer(jwt.sign({ sub: 7, role: 'admin', scope: 'read write' }));
const bob = bearer(jwt.sign({ sub: 8, role: 'member' }));

@Injectable()
class JwtStrategy extends PassportStrategy(Strategy) {
  constructor() {
    super({ jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken(), secretOrKey: secret });
  }
  validate({ sub, role, scope }) {
    return { userId: sub, role, scope };
  }
}

@Injectable()
class JwtAuthGuard extends AuthGuard('jwt') {
  constructor(private readonly reflector: Reflector) {
    super();
  }
  canActivate(context: ExecutionContext) {
    const targets = [context.getHandler(), context.getClass()];
    return this.reflector.getAllAndOverride('public', targets) ?? super.canActivate(context);
  }
}

@Module({ imports: [PassportModule], providers: [JwtStrategy] })
class AuthModule {}

@Injectable()
class Keys {
  readonly known = ['key-1'];
}
@Module({ providers: [Keys], exports: [Keys] })
class KeysModule {}

@Injectable()
class ApiKeyGuard {
  constructor(private readonly keys: Keys) {}
  canActivate(context: ExecutionContext) {
    return this.keys.known.includes(context.switchToHttp().getRequest().headers['x-api-key']);
  }
}

@Controller()
class MeController {
  @Get('me')
  @McpTool({ name: 'me' })
  me(@Req() request) {
    return { user: request.user, ...getMcpCall(request)?.authorization };
  }
  @Get('audit')
  @SetMetadata('role', 'admin')
  @McpTool({ name: 'audit' })
  audit() {}
}

describe.each(adapters)('McpAuthorizer.fromGuards on $name', (adapter) => {
  const start = (authorizer, spec = {}, mcp = {}) =>
    startApp({ adapter, controllers: [MeController], ...spec, mcp: { authorizer, ...mcp } });
  const me = async (url, headers?) => resultOf((await call(url, 'me', headers)).json.result);
  const global = (useClass) => ({ provide: APP_GUARD, useClass });

  it('reuses a Passport guard that is an APP_GUARD, and its user', async () => {
    const { url, logs } = await start(McpAuthorizer.fromGuards(JwtAuthGuard), {
      imports: [AuthModule],
      providers: [global(JwtAuthGuard)],
    });
    const user = { userId: 7, role: 'admin', scope: 'read write' };
    expect(await me(url, ada)).toEqual({
      user,
      subject: '7',
      scopes: ['read', 'write'],
      claims: user,
    });
    for (const headers of [{}, bearer('forged'), bearer(jwt.sign({ sub: 7 }, { expiresIn: -1 }))]) {
      const refusal = await list(url, headers);
      expect([refusal.status, refusal.headers['www-authenticate']]).toEqual([
        401,
        'Bearer realm="mcp"',
      ]);
    }
    expect(logs.error).toEqual([]);
  });

  it('takes AuthGuard() itself, and lets a function refine the decision', async () => {
    const authorizer = McpAuthorizer.fromGuards(AuthGuard('jwt'), (decision, { tools }) => ({
      ...decision,
      tools: tools
        .filter((tool) => [undefined, decision.claims.role].includes(tool.getMetadata('role')))
        .map(({ name }) => name),
    }));
    const { url } = await start(authorizer, { imports: [AuthModule] });
    expect(namesOf(await list(url, ada)).sort()).toEqual(['audit', 'me']);
    expect(namesOf(await list(url, bob))).toEqual(['me']);
    expect((await list(url)).status).toBe(401);
  });

  @Controller()
  @UseGuards(ApiKeyGuard)
  class KeyedController extends MeController {}
  @Module({ imports: [KeysModule], controllers: [KeyedController] })
  class KeyedModule {}

  it.each([
    ['a controller uses', { controllers: [], imports: [KeyedModule] }, {}],
    ['is an APP_GUARD', { imports: [KeysModule], providers: [global(ApiKeyGuard)] }, {}],
    ['nothing else uses', {}, { imports: [KeysModule] }],
  ])(
    'keeps tools listed over an API-key guard that sets no user, and that %s',
    async (_, spec, mcp) => {
      const { url } = await start(McpAuthorizer.fromGuards(ApiKeyGuard), spec, mcp);
      expect(namesOf(await list(url, { 'x-api-key': 'key-1' }))).toHaveLength(2);
      expect((await me(url, { 'x-api-key': 'key-1' })).subject).toBe('anonymous');
      expect((await list(url, { 'x-api-key': 'key-2' })).status).toBe(401);
    },
  );

  it("prefers the guard of the server's `imports` to another module's, which has other keys", async () => {
    @Module({ providers: [ApiKeyGuard, { provide: Keys, useValue: { known: ['admin-key'] } }] })
    class AdminModule {}
    const { url } = await start(
      McpAuthorizer.fromGuards(ApiKeyGuard),
      { imports: [KeyedModule], controllers: [] },
      { imports: [AdminModule] },
    );
    expect((await list(url, { 'x-api-key': 'key-1' })).status).toBe(401);
    expect((await list(url, { 'x-api-key': 'admin-key' })).status).toBe(200);
  });

  describe('where the admin has keys of its own', () => {
    @Module({ providers: [{ provide: Keys, useValue: { known: ['admin-key'] } }], exports: [Keys] })
    class AdminKeysModule {}
    @Module({ imports: [AdminKeysModule], exports: [AdminKeysModule] })
    class AdminCoreModule {}
    @Module({ imports: [AdminKeysModule], providers: [ApiKeyGuard] })
    class AdminModule {}
    const authorizer = () => McpAuthorizer.fromGuards(ApiKeyGuard);

    it.each([[[KeyedModule]], [[KeyedModule, AdminModule]]])(
      'takes the keys that `imports` exports',
      async (imports) => {
        const { url } = await start(
          authorizer(),
          { imports, controllers: [] },
          { imports: [AdminCoreModule] },
        );
        expect((await list(url, { 'x-api-key': 'key-1' })).status).toBe(401);
        expect((await list(url, { 'x-api-key': 'admin-key' })).status).toBe(200);
      },
    );

    it('stops the boot when nothing says which keys are meant', async () => {
      await expect(
        start(authorizer(), { imports: [KeyedModule, AdminModule], controllers: [] }),
      ).rejects.toThrow(/Cannot choose ApiKeyGuard .*KeyedModule, AdminModule.*`imports`/);
    });
  });

  it('is named after its guards, which is how a snapshot knows it', () => {
    expect(McpAuthorizer.fromGuards(ApiKeyGuard, JwtAuthGuard, (decision) => decision).name).toBe(
      'fromGuards(ApiKeyGuard, JwtAuthGuard)',
    );
  });

  it('stops the boot when it cannot make a guard, and says how to mend that', async () => {
    await expect(start(McpAuthorizer.fromGuards(ApiKeyGuard))).rejects.toThrow(
      /Cannot make ApiKeyGuard .* `imports`/,
    );
  });

  it("uses what the app provides in a guard's place", async () => {
    const useValue = { canActivate: (context) => 'x-other' in context.getArgByIndex(0).headers };
    const { url } = await start(McpAuthorizer.fromGuards(ApiKeyGuard), {
      providers: [{ provide: ApiKeyGuard, useValue }],
    });
    expect((await list(url, { 'x-other': '1' })).status).toBe(200);
    expect((await list(url, { 'x-api-key': 'key-1' })).status).toBe(401);
  });

  describe('with a request-scoped dependency', () => {
    const built: string[] = [];
    @Injectable({ scope: Scope.REQUEST })
    class Tenant {
      readonly id: string;
      constructor(@Inject(REQUEST) request) {
        this.id = request.headers['x-tenant'];
        built.push(request.url);
      }
    }
    @Module({ providers: [Tenant], exports: [Tenant] })
    class TenantModule {}
    @Injectable()
    class TenantGuard {
      constructor(private readonly tenant: Tenant) {}
      async canActivate(context: ExecutionContext) {
        await new Promise((resolve) => setTimeout(resolve, 5));
        context.switchToHttp().getRequest().user = { id: this.tenant.id };
        return this.tenant.id !== undefined;
      }
    }
    @Controller()
    @UseGuards(TenantGuard)
    class TenantController extends MeController {}
    const imports = [TenantModule];

    it.each([
      [
        'a request-scoped APP_GUARD',
        { imports, providers: [{ ...global(TenantGuard), scope: Scope.REQUEST }] },
        {},
        ['/mcp', '/me'],
      ],
      ["a controller's guard", { imports, controllers: [TenantController] }, {}, ['/mcp', '/me']],
      ['a provider', { imports, providers: [TenantGuard] }, {}, ['/mcp']],
      ['a guard that nothing else uses', {}, { imports }, ['/mcp']],
    ])('builds %s once for each request', async (_, spec, mcp, requests) => {
      const { url } = await start(McpAuthorizer.fromGuards(TenantGuard), spec, mcp);
      const tenants = ['a', 'b', 'c', 'd'];
      const answers = await Promise.all(tenants.map((id) => me(url, { 'x-tenant': id })));
      expect(answers.map(({ subject }) => subject)).toEqual(tenants);
      built.length = 0;
      await me(url, { 'x-tenant': 'a' });
      expect(built).toEqual(requests);
      expect((await list(url)).status).toBe(401);
    });
  });

  it('runs guards in order, and fails closed on each kind of refusal', async () => {
    const verdicts = {
      observable: () => of(true),
      refused: () => of(false),
      empty: () => of(),
      forbidden: () => Promise.reject(new ForbiddenException()),
      crash: () => Promise.reject(new Error('password=hunter2')),
    };
    const seen: string[] = [];
    const caseOf = (context) => context.switchToHttp().getRequest().headers['x-case'];
    const { url, logs } = await start(
      McpAuthorizer.fromGuards(
        { canActivate: (context) => verdicts[caseOf(context)]() },
        { canActivate: (context) => seen.push(caseOf(context)) > 0 },
      ),
    );
    const answers = await Promise.all(
      Object.keys(verdicts).map((one) => list(url, { 'x-case': one })),
    );
    expect(answers.map(({ status }) => status)).toEqual([200, 401, 401, 403, 500]);
    expect(seen).toEqual(['observable']);
    expect(answers[4].text).not.toContain('hunter2');
    expect(logs.error.join()).toContain('hunter2');
  });

  it('finds the subject in each common shape of user', async () => {
    const users = [
      { sub: 's', id: 'i' },
      { id: 0 },
      { _id: { toString: () => 'hex' } },
      { id: Buffer.from([0x80]) },
      'ada',
      { name: 'x' },
    ];
    const canActivate = (context) => {
      const request = context.switchToHttp().getRequest();
      request.user = users[request.headers['x-user']];
      return true;
    };
    const { url } = await start(McpAuthorizer.fromGuards({ canActivate }));
    const answers = await Promise.all(users.map((_, index) => me(url, { 'x-user': `${index}` })));
    expect(answers.map(({ subject }) => subject)).toEqual([
      's',
      '0',
      'hex',
      '80',
      'ada',
      'anonymous',
    ]);
  });

  it('works as the McpAuthorizer provider, and leaves REST as it was', async () => {
    const { url, origin } = await start(
      undefined,
      {
        imports: [AuthModule],
        providers: [{ provide: McpAuthorizer, useClass: McpAuthorizer.fromGuards(JwtAuthGuard) }],
      },
      { allowUnauthenticated: false },
    );
    expect((await me(url, bob)).subject).toBe('8');
    expect((await list(url)).status).toBe(401);
    expect((await send(`${origin}/me`)).status).toBe(200);
  });
});

it('refuses a list with no guard, or with one that a circular import left undefined', () => {
  for (const items of [[], [() => false], [undefined], [undefined, ApiKeyGuard]]) {
    expect(() => McpAuthorizer.fromGuards(...(items as [any]))).toThrow('takes one or more guards');
  }
});
