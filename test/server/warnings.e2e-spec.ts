import { Body, Controller, Get, Post } from '@nestjs/common';
import { definePrompt, defineTool, McpRegistry, McpTool, routeTools } from 'nestjs-mcp-controllers';
import { startApp } from '../support/app.js';

it('logs one line for each kind of warning, with a count, a few names and the fix', async () => {
  const controllers = ['a', 'b', 'c', 'd', 'e'].map((path) => {
    @Controller(path)
    class Things {
      @Post() save(@Body() _body: object) {}
    }
    return Object.defineProperty(Things, 'name', { value: path.toUpperCase() });
  });
  const tools = [routeTools({ from: controllers, options: () => ({ confirm: true }) })];
  const { logs } = await startApp({ controllers, mcp: { tools } });
  expect(logs.warn).toEqual([
    expect.stringMatching(
      /^5 MCP tools, save_a \(A\.save\), save_b .*, save_c .* and 2 more: .*use a DTO class.*inspect/,
    ),
    expect.stringMatching(/^5 MCP tools, .*Set `sessions: true`/),
  ]);
});

it.each([
  ['a number', { a: { type: 'number', 'x-mcp-header': 'A' } }],
  ['an element', { a: { type: 'array', items: { type: 'string', 'x-mcp-header': 'A' } } }],
  ['a name that is no token', { a: { type: 'string', 'x-mcp-header': 'My Header' } }],
  [
    'a repeated name',
    { a: { type: 'string', 'x-mcp-header': 'A' }, b: { type: 'string', 'x-mcp-header': 'a' } },
  ],
  [null, { a: { type: 'object', properties: { b: { type: 'integer', 'x-mcp-header': 'B' } } } }],
])(
  'warns of x-mcp-header just where the official client drops the tool: %s',
  async (fault, properties) => {
    const inputJsonSchema = { type: 'object', properties };
    const { logs, connect } = await startApp({
      mcp: { tools: [defineTool({ name: 'tool', inputJsonSchema, execute() {} })] },
    });
    const quiet = jest.spyOn(console, 'warn').mockImplementation(() => {});
    const { tools } = await (await connect()).listTools();
    quiet.mockRestore();
    expect(tools).toHaveLength(fault ? 0 : 1);
    expect(logs.warn.filter((line) => line.includes('x-mcp-header'))).toHaveLength(fault ? 1 : 0);
  },
);

it('warns of a prompt whose name no host can make a command of', async () => {
  const { logs } = await startApp({
    mcp: { prompts: [definePrompt({ name: 'not legal!', render: () => '' })] },
  });
  expect(logs.warn).toEqual([expect.stringMatching(/MCP prompt not legal!.*Give it a `name`/)]);
});

it('shortens a long default name, the same way each time and apart from its like', async () => {
  @Controller('organizations/:organizationId/workspaces/:workspaceId/projects')
  class Deep {
    @Get('members') @McpTool() members() {}
    @Get('invitations') @McpTool() invitations() {}
  }
  const { app } = await startApp({ controllers: [Deep] });
  expect(
    app
      .get(McpRegistry)
      .getTools()
      .map(({ name }) => name),
  ).toEqual([
    'get_organizations_by_organization_id_workspaces_by_worksp_5ae071',
    'get_organizations_by_organization_id_workspaces_by_worksp_8e1116',
  ]);
});

it('names all the problems of a tool, and of the options, in one boot', async () => {
  @Controller()
  class Bad {
    @Get() @McpTool({ name: 'not legal', omit: ['nothing'] }) list() {}
  }
  await expect(startApp({ controllers: [Bad], mcp: { readonly: true } as any })).rejects.toThrow(
    /3 problems[^]*`readonly` is not an option[^]*is not legal[^]*`omit` names "nothing"/,
  );
});
