import { AbilityBuilder, createMongoAbility, ForbiddenError } from '@casl/ability';
import {
  Controller,
  Delete,
  ForbiddenException,
  Get,
  Inject,
  Injectable,
  Module,
  Param,
  Scope,
  SetMetadata,
  UseGuards,
  type ExecutionContext,
} from '@nestjs/common';
import { APP_GUARD, Reflector, REQUEST } from '@nestjs/core';
import { McpModule, McpPrompt, McpResource, McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { connect, eras, resultOf, startApp } from '../support/app.js';

const Roles = (...roles: string[]) => SetMetadata('roles', roles);
const as = (role: string) => ({ headers: { authorization: role } });
const requestOf = (context: ExecutionContext) => context.switchToHttp().getRequest();
const namesOf = (items: { name: string }[]) => items.map(({ name }) => name);
const toolsOf = async (client: any) => namesOf((await client.listTools()).tools);

const authorizer = {
  authorize({ request }: any) {
    request.user = { role: request.headers.authorization };
    return { subject: request.user.role };
  },
};

@Injectable()
class AuthGuard {
  canActivate(context: ExecutionContext) {
    const request = requestOf(context);
    return (request.user = { role: request.headers.authorization });
  }
}

const checked: string[] = [];

@Injectable()
class RolesGuard {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext) {
    const targets = [context.getHandler(), context.getClass()];
    const roles = this.reflector.getAllAndOverride<string[]>('roles', targets);
    checked.push(context.getHandler().name);
    return !roles || roles.includes(requestOf(context).user.role);
  }
}

@Controller('notes')
@UseGuards(AuthGuard, RolesGuard)
@Roles('admin')
class NotesController {
  @Get() @Roles('admin', 'user') @McpTool({ name: 'list' }) list() {
    return ['note'];
  }
  @Delete() @McpTool({ name: 'purge' }) purge() {
    return 'purged';
  }
  @Get('audit') @McpTool({ name: 'audit', scopes: ['audit'] }) audit() {}
  @McpResource({ name: 'log', uri: 'notes://log' }) log() {
    return 'the log';
  }
  @McpResource({ name: 'draft', uriTemplate: 'notes://draft/{id}', complete: { id: ['1'] } })
  draft(@Param('id') id: string) {
    return `draft ${id}`;
  }
  @McpPrompt({ name: 'review' }) review() {
    return 'Review.';
  }
}

@Injectable()
class Maintenance {
  @McpTool({ name: 'vacuum' }) @UseGuards(RolesGuard) @Roles('admin') vacuum() {}
  @McpTool({ name: 'unguarded' }) @Roles('admin') unguarded() {}
}

describe.each(adapters)('a RolesGuard on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => {
    const mcp = { authorizer, visibilityGuards: [RolesGuard], sessions: true };
    server = await startApp({
      adapter,
      controllers: [NotesController],
      providers: [Maintenance],
      mcp,
    });
  });

  it.each(eras)('decides every list (%s)', async (era) => {
    const listsOf = async (role: string) => {
      const client = await server.connect({ ...as(role), era });
      return [
        await toolsOf(client),
        namesOf((await client.listResources()).resources),
        namesOf((await client.listResourceTemplates()).resourceTemplates),
        namesOf((await client.listPrompts()).prompts),
      ];
    };
    expect(await listsOf('admin')).toEqual([
      ['audit', 'list', 'purge', 'unguarded', 'vacuum'],
      ['log'],
      ['draft'],
      ['review'],
    ]);
    expect(await listsOf('user')).toEqual([['list', 'unguarded'], [], [], []]);
    expect(server.logs.error).toEqual([]);
  });

  it.each(eras)('makes a hidden entry unknown, whatever names it (%s)', async (era) => {
    const uses = (client: any) => [
      () => client.callTool({ name: 'purge' }),
      () => client.readResource({ uri: 'notes://log' }),
      () => client.readResource({ uri: 'notes://draft/1' }),
      () => client.getPrompt({ name: 'review' }),
      () =>
        client.complete({
          ref: { type: 'ref/resource', uri: 'notes://draft/{id}' },
          argument: { name: 'id', value: '' },
        }),
      ...(era === 'legacy' ? [() => client.subscribeResource({ uri: 'notes://log' })] : []),
    ];
    for (const use of uses(await server.connect({ ...as('admin'), era }))) {
      expect((await use()).isError).toBeUndefined();
    }
    const user = await server.connect({ ...as('user'), era });
    for (const use of uses(user)) await expect(use()).rejects.toThrow(/not found/);
    // A 403 for its scope would show that it exists.
    await expect(user.callTool({ name: 'audit' })).rejects.toThrow('Tool audit not found');
  });

  it('checks only the entry that a call names', async () => {
    const client = await server.connect(as('user'));
    await client.listTools();
    checked.length = 0;
    expect(resultOf(await client.callTool({ name: 'list' }))).toEqual(['note']);
    // For visibility, and then on the route.
    expect(checked).toEqual(['list', 'list']);
  });
});

function controllerWith(...guards: any[]) {
  @Controller('posts')
  @UseGuards(...guards)
  class PostsController {
    @Get() @SetMetadata('action', 'read') @McpTool({ name: 'read' }) read() {}
    @Delete() @SetMetadata('action', 'delete') @McpTool({ name: 'delete' }) delete() {}
  }
  return PostsController;
}
const actionOf = (context: ExecutionContext) => Reflect.getMetadata('action', context.getHandler());

it('lists by a CASL guard, and does not log its refusals', async () => {
  @Injectable()
  class AbilityFactory {
    async createFor({ role }: any) {
      const { can, build } = new AbilityBuilder(createMongoAbility);
      can(role === 'admin' ? 'manage' : 'read', 'Post');
      return build();
    }
  }
  @Injectable()
  class PoliciesGuard {
    constructor(private readonly abilities: AbilityFactory) {}
    async canActivate(context: ExecutionContext) {
      const ability = await this.abilities.createFor(requestOf(context).user);
      ForbiddenError.from(ability).throwUnlessCan(actionOf(context), 'Post');
      return true;
    }
  }
  @Module({ controllers: [controllerWith(PoliciesGuard)], providers: [AbilityFactory] })
  class PostsModule {}

  const module = McpModule.forRootAsync({
    authorizer,
    visibilityGuards: [PoliciesGuard],
    useFactory: () => ({}),
  });
  const { connect, logs } = await startApp({ imports: [PostsModule, module], mcp: false });
  expect(await toolsOf(await connect(as('admin')))).toEqual(['delete', 'read']);
  expect(await toolsOf(await connect(as('user')))).toEqual(['read']);
  expect(logs.error).toEqual([]);
});

describe.each(adapters)('on $name', (adapter) => {
  it("gives a request-scoped guard its own view, with the decision's headers", async () => {
    const views: any[] = [];
    @Injectable({ scope: Scope.REQUEST })
    class ScopedGuard {
      constructor(@Inject(REQUEST) private readonly request: any) {}
      canActivate(context: ExecutionContext) {
        const { headers, params, query, body, user, seen, ip } = this.request;
        const { authorization, cookie } = headers;
        views.push({ authorization, cookie, params, query, body, user, seen, ip });
        Object.assign(this.request, { seen: true, user: undefined });
        headers.authorization = 'changed';
        const response = context.switchToHttp().getResponse();
        if (actionOf(context) === 'read') return this.request === requestOf(context);
        (response.raw ?? response).writeHead(403).end();
        return false;
      }
    }
    // It has given the MCP request a scope of its own by the time that the guard runs.
    @Injectable({ scope: Scope.REQUEST })
    class Exchanging {
      authorize(context: any) {
        return { ...authorizer.authorize(context), headers: { authorization: 'app token' } };
      }
    }
    const { url, logs } = await startApp({
      adapter,
      controllers: [controllerWith(ScopedGuard)],
      mcp: { authorizer: Exchanging, visibilityGuards: [ScopedGuard] },
    });
    const headers = { authorization: 'user', cookie: 'a=1' };
    expect(await toolsOf(await connect(`${url}?key=1`, { headers }))).toEqual(['read']);
    const view = {
      authorization: 'app token',
      params: {},
      query: {},
      body: {},
      user: { role: 'user' },
    };
    expect(views).toEqual(Array(2).fill({ ...view, ip: '127.0.0.1' }));
    expect(logs.error).toEqual([]);
  });
});

@Injectable()
class ReadsOnly {
  canActivate(context: ExecutionContext) {
    if (actionOf(context) !== 'read') throw new ForbiddenException();
    return true;
  }
}
@Injectable({ scope: Scope.REQUEST })
class ScopedReadsOnly extends ReadsOnly {}

it.each<[string, any, any]>([
  ['APP_GUARD', ReadsOnly, { providers: [{ provide: APP_GUARD, useClass: ReadsOnly }] }],
  [
    'an alias',
    ReadsOnly,
    { providers: [ReadsOnly, { provide: APP_GUARD, useExisting: ReadsOnly }] },
  ],
  [
    'a factory',
    ReadsOnly,
    { providers: [{ provide: APP_GUARD, useFactory: () => new ReadsOnly() }] },
  ],
  [
    'a request-scoped APP_GUARD',
    ScopedReadsOnly,
    { providers: [{ provide: APP_GUARD, useClass: ScopedReadsOnly, scope: Scope.REQUEST }] },
  ],
  ['useGlobalGuards()', ReadsOnly, { setup: (app: any) => app.useGlobalGuards(new ReadsOnly()) }],
  ['an instance', ReadsOnly, { controllers: [controllerWith(new ReadsOnly())] }],
])('finds a guard that comes from %s', async (_, guard, spec) => {
  const mcp = { visibilityGuards: [guard] };
  const { connect, logs } = await startApp({ controllers: [controllerWith()], mcp, ...spec });
  expect(await toolsOf(await connect())).toEqual(['read']);
  expect(logs.error).toEqual([]);
});

it.each([
  [
    'throws',
    () => JSON.parse('{'),
    /guard Broken failed, which hides PostsController\.\w+: SyntaxError/,
  ],
  ['never answers', () => new Promise(() => {}), /limits\.timeoutMs \(200\)/],
])('hides, and logs once, when a guard %s', async (_, canActivate, message) => {
  class Broken {
    canActivate() {
      return canActivate();
    }
  }
  const { connect, logs } = await startApp({
    controllers: [controllerWith(Broken)],
    mcp: { visibilityGuards: [Broken], limits: { timeoutMs: 200 } },
  });
  expect(await toolsOf(await connect())).toEqual([]);
  expect(logs.error).toEqual([expect.stringMatching(message)]);
});

it.each([
  [RolesGuard, 'names RolesGuard, which guards no route'],
  [undefined, 'circular import'],
])('stops the boot for a guard that would hide nothing (%#)', async (guard: any, message) => {
  await expect(
    startApp({ controllers: [controllerWith(ReadsOnly)], mcp: { visibilityGuards: [guard] } }),
  ).rejects.toThrow(message);
});
