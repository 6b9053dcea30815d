import { connect, resultOf } from '../support/app.js';
import { startSample } from '../support/sample.js';
import { claudeCode } from './claude-code.host.js';
import { codex } from './codex.host.js';
import { converse, HOST_TIMEOUT_MS } from './converse.js';
import { gemini } from './gemini.host.js';
import type { ShownTool } from './host.interface.js';

const TIMEOUT_MS = HOST_TIMEOUT_MS + 30_000;
const TITLE = 'Žluťoučký "kůň" & <b>馬</b>';

async function open(env = {}) {
  const { url, token } = await startSample(env);
  const client = await connect(url, { headers: { authorization: `Bearer ${token}` } });
  return {
    url,
    token,
    tools: (await client.listTools()).tools,
    /** What the official client gets, to compare with. */
    read: async (name: string, args: Record<string, unknown>) =>
      resultOf(await client.callTool({ name, arguments: args })),
  };
}

let plain: Awaited<ReturnType<typeof open>>;
let searchable: typeof plain;
beforeAll(async () => {
  [plain, searchable] = await Promise.all([open(), open({ SEARCH: 'true' })]);
}, 300_000);

const call = (name: string, args = {}) => ({ name, arguments: args });

/**
 * A success as the model reads it, which throws if the host has cut it. Hosts show either the
 * structured content, or the text blocks, each on a line.
 */
function successIn(text: string): { result: any; notice?: string } {
  if (text.startsWith('{"result":')) return JSON.parse(text);
  const [json, notice] = text.split('\n');
  return { result: JSON.parse(json!), notice };
}

/** The call that a result's notice spells out. */
function continuation(text: string) {
  const [, name, args] = /Continue with (\w+) (\{.*\})\./.exec(successIn(text).notice!)!;
  return call(name!, JSON.parse(args!));
}

/** What a schema says and the model is not shown, as a keyword or in a description nearby. */
function lostFrom(schema: any, shown: any, path: string, around = ''): string[] {
  const description = shown?.description ?? '';
  const { properties = {}, items, ...keywords } = schema;
  const isShown = ([key, value]: [string, any]) =>
    key === 'description'
      ? description.includes(value) || around.includes(value)
      : JSON.stringify(shown?.[key]) === JSON.stringify(value) ||
        description.includes(`${key}: ${JSON.stringify(value)}`);
  return [
    ...Object.entries(keywords).flatMap((entry) => (isShown(entry) ? [] : `${path}: ${entry[0]}`)),
    ...Object.keys(properties).flatMap((key) =>
      lostFrom(properties[key], shown?.properties?.[key], `${path}.${key}`, description),
    ),
    ...(items ? lostFrom(items, shown?.items, `${path}[]`, description) : []),
  ];
}

function expectWhole(shown: ShownTool[], listed: typeof plain.tools) {
  const described = (tools: { name: string; description?: string }[]) =>
    Object.fromEntries(tools.map(({ name, description }) => [name, description]));
  expect(described(shown)).toEqual(described(listed));
  const lost = listed.flatMap(({ name, inputSchema }) =>
    lostFrom(inputSchema, shown.find((tool) => tool.name === name)!.inputSchema, name),
  );
  expect(lost).toEqual([]);
}

describe.each([claudeCode, codex, gemini])('$name', (host) => {
  describe('shows the model', () => {
    const steps = {
      read: call('get_issue', { id: 1 }),
      table: call('export_issues', { projectId: 1 }),
      created: call('create_issue', { projectId: 2, title: TITLE, assigneeId: 2 }),
      cleared: (created: string) =>
        call('update_issue', { id: successIn(created).result.id, assigneeId: null }),
      shortTitle: call('create_issue', { projectId: 2, title: 'x' }),
      unknownArgument: call('get_issue', { id: 1, colour: 'red' }),
      otherTenant: call('get_issue', { id: 6 }),
      noticed: call('call_read_tool', {
        ...call('get_issue', { id: 1 }),
        fields: ['id', 'colour'],
      }),
      long: call('export_issues', { projectId: 4, accept: 'application/json' }),
      rest: continuation,
    };
    let shown: Awaited<ReturnType<typeof converse<keyof typeof steps>>>;
    beforeAll(async () => {
      shown = await converse(host, plain, steps);
    }, TIMEOUT_MS);

    it("every tool, whole, and the server's instructions", () => {
      expect(plain.tools.length).toBeGreaterThan(10);
      expectWhole(shown.tools, plain.tools);
      expect(shown.opening).toContain('Start with list_projects');
    });

    it("a call's result, in JSON or CSV", async () => {
      expect(successIn(shown.results.read).result).toEqual(
        await plain.read('get_issue', { id: 1 }),
      );
      expect(shown.results.table).toContain(
        'id,title,status,priority,assigneeId\n1,Checkout rejects postcodes with a space,open,high,\n',
      );
    });

    it('a write, and a field cleared with null, as the app has stored them', async () => {
      const { result: created } = successIn(shown.results.created);
      expect(created).toMatchObject({ title: TITLE, assigneeId: 2 });
      const stored = await plain.read('get_issue', { id: created.id });
      expect(shown.results.cleared).toContain(JSON.stringify(stored));
      expect(stored).toEqual({ ...created, assigneeId: null });
    });

    it('a validation error that names the argument and the rule', () => {
      expect(shown.results.shortTitle).toMatch(/title must .* 3 characters/);
      expect(shown.results.unknownArgument).toMatch(/colour\W+ Valid arguments: id\./);
    });

    it("the app's refusal", () => {
      expect(shown.results.otherTenant).toContain('"status":404,"message":"There is no issue 6."');
    });

    it('a notice beside its result', () => {
      expect(successIn(shown.results.noticed)).toEqual({
        result: { id: 1 },
        notice: expect.stringContaining('No field matches "colour".'),
      });
    });

    it('a shortened result uncut, and the rest by the call in its notice', async () => {
      const first = successIn(shown.results.long);
      const rest = successIn(shown.results.rest);
      expect(shown.results.long.length).toBeGreaterThan(9_500);
      expect(first.notice).toContain(`shows ${first.result.length} of 80 elements`);
      const titleOf = ({ id, title }: any) => ({ id, title });
      const all = { ...steps.long, fields: ['id', 'title'] };
      expect([...first.result, ...rest.result].map(titleOf)).toEqual(
        await plain.read('call_read_tool', all),
      );
    });
  });

  describe('with search on, shows the model', () => {
    const best = (found: string) => successIn(found).result[0];
    const steps = {
      foundRead: call('search_tools', { query: 'find issues by title' }),
      read: (found: string) =>
        call('call_read_tool', call(best(found).name, { projectId: 1, search: 'accents' })),
      foundWrite: call('search_tools', { query: 'report an issue' }),
      created: (found: string) =>
        call('call_write_tool', call(best(found).name, { projectId: 2, title: TITLE })),
      shortTitle: call('call_write_tool', call('create_issue', { projectId: 2, title: 'x' })),
      total: call('run_script', {
        script:
          "const issues = await all('list_issues', { projectId: 4 });\nreturn sum(issues.map((issue) => issue.id));",
      }),
      bulk: call('call_write_tool', {
        ...call('update_issue', { description: host.name }),
        each: [{ id: 1 }, { id: 3 }, { id: 4 }],
        fields: ['id'],
      }),
    };
    let shown: Awaited<ReturnType<typeof converse<keyof typeof steps>>>;
    beforeAll(async () => {
      shown = await converse(host, searchable, steps);
    }, TIMEOUT_MS);

    it('only the pinned and built-in tools, whole', () => {
      expect(shown.tools.map(({ name }) => name).sort((a, b) => a.localeCompare(b))).toEqual([
        'call_read_tool',
        'call_write_tool',
        'list_projects',
        'run_script',
        'search_tools',
        'show_board',
      ]);
      expectWhole(shown.tools, searchable.tools);
    });

    it('the tool that it finds, and a read through it', () => {
      const { name, description, inputSchema } = plain.tools.find(
        (tool) => tool.name === 'list_issues',
      )!;
      expect(best(shown.results.foundRead)).toEqual({
        name,
        description,
        inputSchema,
        readOnlyHint: true,
      });
      expect(successIn(shown.results.read).result).toMatchObject([
        { id: 2, title: 'Search ignores accents' },
      ]);
    });

    it('a total over all pages, with its evidence', async () => {
      const every = {
        name: 'export_issues',
        arguments: { projectId: 4, accept: 'application/json' },
      };
      const issues = await searchable.read('call_read_tool', { ...every, fields: ['id'] });
      expect(successIn(shown.results.total)).toEqual({
        result: issues.reduce((total: number, { id }: any) => total + id, 0),
        notice: expect.stringContaining('80 rows'),
      });
    });

    it('a change of several records in one call', async () => {
      const ids = [1, 3, 4];
      expect(successIn(shown.results.bulk).result).toEqual({
        done: 3,
        results: ids.map((id) => ({ id })),
      });
      for (const id of ids)
        expect((await searchable.read('get_issue', { id })).description).toBe(host.name);
    });

    it("a write through it, and the error of the app's pipe", async () => {
      const { result } = successIn(shown.results.created);
      expect(result.title).toBe(TITLE);
      expect(result).toEqual(await searchable.read('get_issue', { id: result.id }));
      expect(shown.results.shortTitle).toContain(
        'title must be longer than or equal to 3 characters',
      );
    });
  });
});
