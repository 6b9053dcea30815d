import {
  All,
  Body,
  Controller,
  Delete,
  Get,
  Module,
  Param,
  Post,
  SetMetadata,
  Sse,
  VersioningType,
} from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { IsOptional, IsString } from 'class-validator';
import { McpRegistry, McpTool, routeTool, routeTools } from 'nestjs-mcp-controllers';
import { errorOf, resultOf, startApp, type AppSpec } from '../support/app.js';

class UserDto {
  @IsString() name!: string;
  @IsOptional() @IsString() role?: string;
}

@Controller('users')
class UsersController {
  @Get() findAll() {
    return ['ada'];
  }
  @Sse('events') events() {}
  @Get(':id') @ApiOperation({ summary: 'One user.' }) @ApiTags('People') getUser(
    @Param('id') id: string,
  ) {
    return { id };
  }
  @Post() @McpTool({ omit: ['role'], description: 'Add a user.' }) create(@Body() dto: UserDto) {
    return dto;
  }
  @Delete(':id') @SetMetadata('roles', ['admin']) remove(@Param('id') _id: string) {}
}

@Controller('invoices')
class InvoicesController {
  @Get() getInvoices() {}
  @Sse('events') events() {}
}

@Module({ controllers: [InvoicesController] })
class InvoicesModule {}
@Module({ imports: [InvoicesModule], controllers: [UsersController] })
class UsersModule {}

async function start(tools: any[], spec: AppSpec = { imports: [UsersModule] }) {
  const started = await startApp({ ...spec, mcp: { discover: false, tools, ...spec.mcp } });
  const entries = started.app.get(McpRegistry).getTools();
  const byName = Object.fromEntries(entries.map((one) => [one.name, one]));
  return { ...started, names: Object.keys(byName), byName };
}

describe('routeTools()', () => {
  it('names, describes and serves each route, and skips those that cannot be tools', async () => {
    const { names, byName, logs, connect } = await start([routeTools({ include: () => true })]);
    expect(names).toEqual([
      'find_all_users',
      'get_invoices',
      'get_user',
      'post_users',
      'remove_users',
    ]);
    expect(byName.find_all_users).toMatchObject({
      title: 'Find all users',
      description: 'GET /users',
      tags: ['Users'],
      openWorldHint: false,
      readOnlyHint: true,
    });
    expect(byName.get_user).toMatchObject({ description: 'One user.', tags: ['People'] });
    expect(logs.warn).toEqual([
      expect.stringMatching(
        /skipped 2 routes.*UsersController\.events, InvoicesController\.events.*@Sse\(\)/,
      ),
    ]);

    const client = await connect();
    expect(resultOf(await client.callTool({ name: 'get_user', arguments: { id: '7' } }))).toEqual({
      id: '7',
    });
    // The decorator's `omit` holds, though `discover` is off.
    const escalation = await client.callTool({
      name: 'post_users',
      arguments: { name: 'a', role: 'admin' },
    });
    expect(errorOf(escalation).message).toContain('"role" cannot be set');
  });

  it.each([
    ['a controller', [InvoicesController], ['get_invoices']],
    ['a module, without its imports', [UsersModule], ['find_all_users', 'get_user']],
    ['a dynamic module', [{ module: InvoicesModule }], ['get_invoices']],
  ])('takes %s in `from`', async (_title, from, expected) => {
    const { names } = await start([
      routeTools({ from, include: ({ method }) => method === 'GET' }),
    ]);
    expect(names).toEqual(expected);
  });

  it('shows its functions the route, with its prefix and metadata', async () => {
    const seen: unknown[] = [];
    const rule = routeTools({
      include: (route) => route.getMetadata('roles'),
      options(route) {
        seen.push(route);
        return { scopes: ['admin'], openWorldHint: true, name: undefined };
      },
    });
    const setup = (app: any) => app.setGlobalPrefix('api');
    const { byName } = await start([rule], { imports: [UsersModule], setup });
    expect(seen).toMatchObject([
      { method: 'DELETE', path: '/api/users/:id', controller: UsersController, handler: 'remove' },
    ]);
    expect(byName).toMatchObject({ remove_users: { scopes: ['admin'], openWorldHint: true } });
  });

  it('makes one tool of a route that is selected in several ways, with the explicit options on top', async () => {
    const tools = [
      routeTools({
        from: [UsersController],
        options: () => ({ description: 'First.', scopes: ['a'] }),
      }),
      routeTools({ from: [UsersModule], options: () => ({ description: 'Second.', tags: ['b'] }) }),
      routeTool(UsersController, 'findAll', { name: 'everyone', scopes: [] }),
    ];
    const { names, byName } = await start(tools, {
      imports: [UsersModule],
      mcp: { discover: true },
    });
    expect(names).toEqual(['everyone', 'get_user', 'post_users', 'remove_users']);
    expect(byName.everyone).toMatchObject({ description: 'First.', scopes: [], tags: ['b'] });
    expect(byName.post_users).toMatchObject({ description: 'Add a user.', scopes: ['a'] });
  });

  it('falls back to verb and path where names collide, in any order of controllers', async () => {
    const catsAt = (path: string, version?: string) => {
      @Controller({ path, version })
      class CatsController {
        @Get() list() {}
      }
      return CatsController;
    };
    @Controller('tools')
    class ToolsController {
      @All() search() {}
      @Get('a') @McpTool({ name: 'list_tools' }) mine() {}
      @Get('b') list() {}
    }
    const controllers = [
      catsAt('cats', '1'),
      catsAt('cats', '2'),
      catsAt('admin/cats'),
      catsAt('admin-cats'),
      ToolsController,
    ];
    const setup = (app: any) => app.enableVersioning({ type: VersioningType.URI });
    const namesFor = async (ordered: any[]) =>
      (await start([routeTools({ from: ordered })], { controllers: ordered, setup })).names;
    const names = await namesFor(controllers);
    const digested = expect.stringMatching(/^get_admin_cats_[\da-f]{6}$/);
    expect(names).toEqual([
      digested,
      digested,
      'get_tools_b',
      'get_v1_cats',
      'get_v2_cats',
      'list_tools',
      'post_tools',
    ]);
    expect(await namesFor(controllers.toReversed())).toEqual(names);
  });

  it('selects each place where a controller is mounted on its own', async () => {
    @Module({ controllers: [InvoicesController] })
    class AdminModule {}
    const imports = [
      InvoicesModule,
      AdminModule,
      RouterModule.register([{ path: 'admin', module: AdminModule }]),
    ];
    const { byName } = await start(
      [routeTools({ include: ({ path }) => !path.startsWith('/admin') })],
      { imports },
    );
    expect(Object.values(byName)).toMatchObject([{ name: 'get_invoices', path: '/invoices' }]);
  });

  it.each([
    [{}, /needs `from` or `include`/],
    [{ includes: () => true }, /`includes` is not an option/],
    [{ from: [undefined] }, /`from` must be .*circular import/],
    [{ from: [UserDto] }, /`from` lists UserDto, which is no controller or module/],
    [{ include: async () => false }, /`include` gave a promise for UsersController\.findAll/],
    [{ include: (route: any) => route.nope.nope }, /`include` threw for UsersController\.findAll/],
    [{ include: () => false }, /it is empty/],
    [
      { from: [InvoicesController], options: () => ({ omit: ['owner'] }) },
      /InvoicesController\.getInvoices .*`omit` names "owner"/,
    ],
  ])('stops the boot for %p', async (rule, message) => {
    await expect(start([routeTools(rule as any)])).rejects.toThrow(message);
  });
});
