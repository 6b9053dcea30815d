import { Controller, Get, Header } from '@nestjs/common';
import { defineResource, defineTool, McpResource, McpTool } from 'nestjs-mcp-controllers';
import { eras, startApp } from '../support/app.js';

const mimeType = 'text/html;profile=mcp-app';
const meta = { ui: { csp: { resourceDomains: ['https://tiles.example'] } } };
const toolWith = (name: string, toolMeta: Record<string, unknown>) =>
  defineTool({ name, meta: toolMeta, execute() {} });

@Controller()
class ViewsController {
  @Get('map')
  @Header('content-type', 'text/html')
  @McpResource({ uri: 'ui://map', mimeType, meta })
  map() {
    return '<p>Map</p>';
  }
}

const resources = [
  defineResource({
    name: 'chart',
    uriTemplate: 'ui://charts/{kind}',
    mimeType,
    meta,
    read: () => ['<p>Chart</p>', { blob: new Uint8Array([1]) }],
  }),
  defineResource({ name: 'plain', uri: 'ui://plain', read: () => '<p>Plain</p>' }),
];

describe.each(eras)('for a %s client', (era) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => {
    const tools = [
      toolWith('current', { ui: { resourceUri: 'ui://map', visibility: ['model'] }, cost: 1 }),
      toolWith('older', { 'ui/resourceUri': 'ui://charts/pie' }),
      toolWith('two', { ui: { resourceUri: 'ui://map' }, 'ui/resourceUri': 'ui://charts/pie' }),
      toolWith('viewless', { ui: { visibility: ['app'] } }),
    ];
    server = await startApp({ controllers: [ViewsController], mcp: { tools, resources } });
  });

  it("puts a resource's meta on every part that is read", async () => {
    const client = await server.connect({ era });
    const read = async (uri: string) => (await client.readResource({ uri })).contents;
    expect(await read('ui://map')).toEqual([
      { uri: 'ui://map', mimeType, text: '<p>Map</p>', _meta: meta },
    ]);
    expect((await read('ui://charts/pie')).map(({ _meta }) => _meta)).toEqual([meta, meta]);
    expect((await read('ui://plain'))[0]).not.toHaveProperty('_meta');
  });

  it("names a tool's view under both keys, and overwrites neither", async () => {
    const { tools } = await (await server.connect({ era })).listTools();
    expect(tools.map(({ _meta }) => _meta)).toEqual([
      {
        ui: { resourceUri: 'ui://map', visibility: ['model'] },
        'ui/resourceUri': 'ui://map',
        cost: 1,
      },
      { ui: { resourceUri: 'ui://charts/pie' }, 'ui/resourceUri': 'ui://charts/pie' },
      { ui: { resourceUri: 'ui://map' }, 'ui/resourceUri': 'ui://charts/pie' },
      { ui: { visibility: ['app'] } },
    ]);
    expect(server.logs.warn).toEqual([]);
  });
});

it("gives a view's own tool all rows under `resultBudget`, and the model a part", async () => {
  const rows = Array.from({ length: 2_000 }, (_, id) => ({ id, title: `Issue ${id}` }));
  @Controller('issues')
  class IssuesController {
    @Get() @McpTool({ name: 'list_issues' }) list() {
      return rows;
    }
    @Get('for-view')
    @McpTool({ name: 'list_issues_for_view', meta: { ui: { visibility: ['app'] } } })
    listForView() {
      return this.list();
    }
  }
  const { connect } = await startApp({
    controllers: [IssuesController],
    mcp: { resultBudget: true, search: { pinned: ['list_issues_for_view'] } },
  });
  const client = await connect();
  const run = async (name: string): Promise<any> =>
    (await client.callTool({ name })).structuredContent;
  expect((await client.listTools()).tools[0].name).toBe('list_issues_for_view');
  expect(await run('list_issues_for_view')).toEqual({ result: rows });
  expect(await run('list_issues')).toMatchObject({ next: { name: 'list_issues' } });
});

it.each([
  [{ ui: { resourceUri: 'ui://mpa' } }, /"ui:\/\/mpa" names no resource/],
  [{ 'ui/resourceUri': 'ui://mpa' }, /"ui:\/\/mpa" names no resource/],
  [{ ui: { resourceUri: 'https://example.com/map' } }, /starts with "ui:\/\/"/],
  [{ ui: { resourceUri: 7 } }, /7 is refused by hosts/],
  [{ ui: { resourceUri: 'ui://plain' } }, /Give it `mimeType: 'text\/html;profile=mcp-app'`/],
])('warns at boot of a view that no host can show: %j', async (toolMeta, warning) => {
  const { logs } = await startApp({ mcp: { tools: [toolWith('show', toolMeta)], resources } });
  expect(logs.warn).toEqual([expect.stringMatching(warning)]);
  expect(logs.warn[0]).toContain('MCP tool show');
});
