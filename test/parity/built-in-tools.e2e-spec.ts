import {
  Controller,
  Delete,
  Get,
  Param,
  Post,
  UploadedFile,
  UseInterceptors,
} from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import { McpTool } from 'nestjs-mcp-controllers';
import { bytesOf, formOf, put, seen } from '../bodies/support.js';
import { eras, errorOf, resultOf, startApp } from '../support/app.js';
import { call, send } from '../support/raw.js';

@Controller('files')
class FilesController {
  @Get(':id')
  @McpTool({ name: 'reveal', confirm: true, scopes: ['files'] })
  reveal(@Param('id') id: string) {
    return { id };
  }

  @Post(':id')
  @McpTool({ name: 'attach', confirm: true, scopes: ['files'] })
  @UseInterceptors(FileInterceptor('file'))
  attach(@Param('id') id: string, @UploadedFile() file: unknown) {
    return { id, file: seen(file) };
  }

  @Delete()
  @McpTool({ name: 'purge' })
  purge() {}
}

const authorizer = {
  authorize: ({ request: { headers } }: any) => ({
    subject: headers['x-user'],
    scopes: headers['x-user'] === 'guest' ? [] : ['files'],
  }),
};
const start = (mcp = {}) =>
  startApp({ controllers: [FilesController], mcp: { authorizer, search: true, ...mcp } });

let server: Awaited<ReturnType<typeof start>>;
beforeAll(async () => void (server = await start({ sessions: true })));

const bytes = bytesOf(2_000);
const file = { name: 'scan.png', mimeType: 'image/png' };

describe.each(eras)('for a %s client', (era) => {
  /** Calls a tool by its own name, or through a built-in one, and approves every question. */
  async function connect(builtIn?: string) {
    const headers = { 'x-user': 'ada' };
    const client = await server.connect({ era, headers, capabilities: { elicitation: {} } });
    const questions: string[] = [];
    client.setRequestHandler('elicitation/create', ({ params }) => {
      questions.push(params.message);
      return { action: 'accept', content: {} };
    });
    const use = (name: string, args: Record<string, unknown>) => {
      const own = { name, arguments: args };
      return client.callTool(builtIn ? { name: builtIn, arguments: own } : own);
    };
    return { use, questions };
  }

  it('call_read_tool asks what the tool asks, and gives what HTTP gives', async () => {
    const overHttp = await (await fetch(`${server.origin}/files/7`)).json();
    const [direct, builtIn] = [await connect(), await connect('call_read_tool')];
    for (const { use } of [direct, builtIn]) {
      expect(resultOf(await use('reveal', { id: '7' }))).toEqual(overHttp);
    }
    expect(builtIn.questions).toHaveLength(1);
    expect(builtIn.questions).toEqual(direct.questions);
  });

  it('call_write_tool delivers an inline or uploaded file as HTTP does, once approved', async () => {
    const body = formOf(['file', new File([bytes], file.name, { type: file.mimeType })]);
    const overHttp: any = await (
      await fetch(`${server.origin}/files/7`, { method: 'POST', body })
    ).json();
    expect(overHttp.file.name).toBe(file.name);

    const [direct, builtIn] = [await connect(), await connect('call_write_tool')];
    for (const { use } of [direct, builtIn]) {
      const attach = (content: object) => use('attach', { id: '7', file: { ...file, ...content } });
      expect(resultOf(await attach({ data: bytes.toString('base64') }))).toEqual(overHttp);

      const [{ url, upload }] = errorOf(await attach({})).details.uploads;
      expect((await put(url, bytes)).status).toBe(200);
      expect(resultOf(await attach({ upload }))).toEqual(overHttp);
    }
    expect(builtIn.questions).toHaveLength(2);
    expect(builtIn.questions).toEqual(direct.questions);
  });
});

it.each([
  ['call_read_tool', 'reveal'],
  ['call_write_tool', 'attach'],
])("%s gets the tool's own 403 for a missing scope", async (builtIn, name) => {
  const refusalOf = async (body: object) => {
    const { status, headers, text } = await send(server.url, {
      body,
      headers: { 'x-user': 'guest' },
    });
    return { status, challenge: headers['www-authenticate'], text };
  };
  const direct = await refusalOf(call(name, { id: '7' }));
  expect(direct.status).toBe(403);
  expect(await refusalOf(call(builtIn, { name, arguments: { id: '7' } }))).toEqual(direct);
});

it('counts a search, and a call through call_write_tool, once each', async () => {
  const { url } = await start({ rateLimit: { limit: 2, windowMs: 60_000 } });
  const purge = call('call_write_tool', { name: 'purge' });
  const statuses = [];
  for (const body of [call('search_tools', { query: 'purge' }), purge, purge]) {
    statuses.push((await send(url, { body, headers: { 'x-user': 'ada' } })).status);
  }
  expect(statuses).toEqual([200, 200, 429]);
});
