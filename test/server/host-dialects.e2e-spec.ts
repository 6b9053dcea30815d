import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Body, Controller } from '@nestjs/common';
import { Ajv } from 'ajv';
import { McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { connect, eras, startApp } from '../support/app.js';

const input = z.object({
  title: z.string().min(3).describe('What it is about'),
  day: z.iso.date().optional(),
  owner: z.number().nullable().optional(),
  state: z.enum(['open', 'done']).nullable().optional(),
  rows: z.array(z.object({ note: z.string().max(9).nullable() })).optional(),
  key: z.union([z.string(), z.number()]).optional(),
  keys: z.array(z.union([z.string(), z.number()])).optional(),
  pay: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('card'), number: z.string().nullable() }),
      z.object({ kind: z.literal('cash') }),
    ])
    .nullable()
    .optional(),
});

@Controller()
class NotesController {
  @McpTool({ description: 'Edit a note.', input })
  edit(@Body() body: unknown) {
    return body;
  }
}

let stateless: string;
let withSessions: string;
beforeAll(async () => {
  const controllers = [NotesController];
  stateless = (await startApp({ controllers })).url;
  withSessions = (await startApp({ controllers, mcp: { sessions: true } })).url;
});

const schemaIn = async (client: Client): Promise<any> =>
  (await client.listTools()).tools[0]!.inputSchema;

describe.each(eras)('to a %s client', (era) => {
  const schemaFor = async (agent: string) =>
    schemaIn(await connect(stateless, { era, headers: { 'user-agent': agent } }));

  it("lets Gemini CLI's own check pass null wherever a field can be cleared", async () => {
    const schema = await schemaFor('gemini-cli');
    const check = new Ajv({ strictSchema: false, validateFormats: false }).compile(schema);
    const accepts = (args: object) => check({ title: 'Tea', ...args });
    expect(accepts({ owner: null, state: null, rows: [{ note: null }], pay: null })).toBe(true);
    expect(accepts({ pay: { kind: 'card', number: null } })).toBe(true);
    for (const args of [{ title: null }, { rows: null }, { owner: 'me' }, { pay: { kind: null } }])
      expect(accepts(args)).toBe(false);
    expect(schema.properties.state.description).toContain('One of: "open", "done".');
  });

  it('tells Codex in descriptions what it would not show', async () => {
    const { description, properties } = await schemaFor('codex-mcp-client/0.177.3');
    expect(properties.title).toEqual({
      type: 'string',
      minLength: 3,
      description: 'What it is about. minLength: 3.',
    });
    expect(properties.day.description).toContain('format: "date"');
    expect(properties.rows.items.properties.note.description).toContain('maxLength: 9.');
    expect(description).toBe('"key": Either string or number.');
    expect(properties.keys.description).toBe('Each element: Either string or number.');
  });

  it('leaves the list as it is for any other host', async () => {
    const { properties } = await schemaFor('claude-code/2.1.358');
    expect(properties.title.description).toBe('What it is about');
    expect(properties.owner).toEqual({ type: 'number', description: 'Send null to clear it.' });
  });
});

it('knows a host by its name in an MCP session', async () => {
  const client = new Client({ name: 'gemini-cli-mcp-client', version: '0.72.0' });
  await client.connect(new StreamableHTTPClientTransport(new URL(withSessions)));
  const { properties } = await schemaIn(client).finally(() => client.close());
  expect(properties.owner.nullable).toBe(true);
});
