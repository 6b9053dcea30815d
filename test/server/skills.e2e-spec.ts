import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import {
  defineResource,
  McpAuthorizer,
  McpRegistry,
  type McpAuthorizationContext,
  type McpModuleOptions,
} from 'nestjs-mcp-controllers';
import { createMcpTestClient } from 'nestjs-mcp-controllers/testing';
import { eras, startApp, type Era } from '../support/app.js';

const temporary = mkdtempSync(join(tmpdir(), 'skills-'));
afterAll(() => rmSync(temporary, { recursive: true }));

type Tree = Record<string, string | Buffer | { link: string }>;

/** Writes the files into a new folder, and gives its path. */
function write(tree: Tree): string {
  const root = mkdtempSync(join(temporary, 'case-'));
  for (const [name, content] of Object.entries(tree)) {
    const path = join(root, name);
    mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true });
    if (typeof content === 'object' && 'link' in content) symlinkSync(content.link, path);
    else if (!name.endsWith('/')) writeFileSync(path, content);
  }
  return root;
}

const manifest = (name: string, more = '') =>
  `---\nname: ${name}\ndescription: About ${name}.\n${more}---\nDo ${name}.\n`;
const many = (count: number, entry: (index: number) => [string, Tree[string]]): Tree =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const serve = (tree: Tree, mcp: McpModuleOptions = {}) =>
  startApp({ mcp: { skills: [write(tree)], ...mcp } });
const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0xff, 0x00]);

describe('a server with skills, resources and an authorizer', () => {
  const contexts: McpAuthorizationContext[] = [];
  class ByHeader extends McpAuthorizer {
    authorize(context: McpAuthorizationContext) {
      contexts.push(context);
      const role = context.request.headers['x-role'];
      if (role === 'admin') return { subject: 'admin' };
      if (role === 'mistyped') return { subject: 'ann', skills: ['refund'] };
      if (role === 'unmapped') return { subject: 'ann', skills: undefined };
      const open = context.skills.filter(({ metadata }) => metadata.audience !== 'staff');
      return role === 'member' && { subject: 'ann', skills: open.map(({ name }) => name) };
    }
  }
  const folder = write({
    'README.md': 'Not a skill.',
    'removed/': '',
    'triage/SKILL.md': manifest('triage'),
    'triage/references/Q&A 100% é#1.md': 'Answers',
    'triage/references/deep/logo.png': PNG,
    'triage/run.ts': 'run();',
    'triage/.env': 'KEY=1',
    'triage/.git/config': '',
    'billing/refunds/SKILL.md': manifest('refunds', 'metadata:\n  audience: staff\n'),
    'billing/refunds/rules/limits.md': 'Up to 500',
  });

  describe.each<[Era, boolean]>([
    ['modern', false],
    ['legacy', false],
    ['legacy', true],
  ])('%s era, sessions: %s', (era, sessions) => {
    let server: Awaited<ReturnType<typeof startApp>>;
    const connectAs = (role: string) => server.connect({ era, headers: { 'x-role': role } });
    beforeAll(async () => {
      const resources = [defineResource({ name: 'news', uri: 'app://news', read: () => 'None' })];
      const skills = [relative(process.cwd(), folder)];
      server = await startApp({ mcp: { authorizer: ByHeader, skills, resources, sessions } });
    });

    it('serves every file as the listing describes it, and no hidden file', async () => {
      const client = new SkillsClient(await connectAs('admin'));
      const { skills } = await client.list();
      expect(skills.map(({ frontmatter }) => frontmatter.name)).toEqual(['refunds', 'triage']);
      const { skill } = await client.get('skill://triage/SKILL.md');
      const listed = skill.resources as { uri: string }[];
      const files = await Promise.all(listed.map(({ uri }) => client.read(skill, uri)));
      expect(files.every(({ verified }) => verified)).toBe(true);
      expect(files.map((one) => [one.mimeType, one.text ?? Buffer.from(one.bytes)])).toEqual([
        ['text/markdown', manifest('triage')],
        ['text/markdown', 'Answers'],
        ['image/png', PNG],
        ['text/plain', 'run();'],
      ]);
    });

    it('lists the folders of a skill', async () => {
      const client = new SkillsClient(await connectAs('member'));
      const list = async (uri: string) =>
        (await client.readDirectory(uri)).resources.map((one) => [one.uri, one.name, one.mimeType]);
      expect(await list('skill://triage')).toEqual([
        ['skill://triage/SKILL.md', 'SKILL.md', 'text/markdown'],
        ['skill://triage/references', 'references', 'inode/directory'],
        ['skill://triage/run.ts', 'run.ts', 'text/plain'],
      ]);
      expect(await list('skill://triage/references/')).toEqual([
        [
          'skill://triage/references/Q&A%20100%25%20%C3%A9%231.md',
          'Q&A 100% é#1.md',
          'text/markdown',
        ],
        ['skill://triage/references/deep', 'deep', 'inode/directory'],
      ]);
      await expect(list('skill://triage/run.ts')).rejects.toThrow('not a directory');
      await expect(list('skill://triage/ref')).rejects.toThrow('not a directory');
    });

    it("lists only the visible skills, and keeps the app's own resources", async () => {
      const client = await connectAs('member');
      const { skills } = await new SkillsClient(client).list();
      expect(skills.map(({ uri }) => uri)).toEqual(['skill://triage/SKILL.md']);
      const { resources } = await client.listResources();
      expect(resources.map(({ uri }) => uri)).toEqual(['app://news', 'skill://triage/SKILL.md']);
      expect((await client.listResourceTemplates()).resourceTemplates).toEqual([]);
      expect((await client.readResource({ uri: 'app://news' })).contents).toMatchObject([
        { text: 'None' },
      ]);
    });

    it('answers for a hidden skill as for one that does not exist', async () => {
      const [member, admin] = [await connectAs('member'), await connectAs('admin')];
      type Ask = (client: typeof member, root: string) => Promise<unknown>;
      const asks: Ask[] = [
        (client, root) => new SkillsClient(client).get(`${root}/SKILL.md`),
        (client, root) => new SkillsClient(client).readDirectory(root),
        (client, root) => new SkillsClient(client).readDirectory(`${root}/rules`),
        (client, root) => client.readResource({ uri: `${root}/SKILL.md` }),
        (client, root) => client.readResource({ uri: `${root}/rules/%6Cimits.md` }),
      ];
      if (sessions)
        asks.push((client, root) => client.subscribeResource({ uri: `${root}/SKILL.md` }));
      for (const ask of asks) {
        const refusal = (name: string) =>
          ask(member, `skill://${name}`).then(
            () => 'served',
            ({ code, message, data }) => JSON.stringify([code, message, data]).replaceAll(name, ''),
          );
        await ask(admin, 'skill://refunds');
        expect(await refusal('refunds')).not.toBe('served');
        expect(await refusal('refunds')).toBe(await refusal('absent'));
      }
    });

    it.each([
      'skill://triage/../refunds/SKILL.md',
      'skill://triage/../billing/refunds/SKILL.md',
      'skill://triage/%2E%2E/README.md',
      'skill://triage/..%2FREADME.md',
      'skill://triage/..\\README.md',
      'skill://triage/.env',
      'skill://triage/%',
      'skill://triage/references',
      'skill://triage/__proto__',
      'skill:///SKILL.md',
    ])('has no file at %s', async (uri) => {
      const client = await connectAs('member');
      await expect(client.readResource({ uri })).rejects.toThrow(/not found/i);
    });

    it('tells the authorizer the skills, and the URI that a request names', async () => {
      await new SkillsClient(await connectAs('member')).get('skill://triage/SKILL.md');
      const { skills, resource } = contexts.findLast((one) => one.resource)!;
      expect(resource).toBe('skill://triage/SKILL.md');
      expect(skills[0]).toEqual({
        name: 'refunds',
        description: 'About refunds.',
        uri: 'skill://refunds/SKILL.md',
        metadata: { audience: 'staff' },
      });
      expect(Object.isFrozen(skills) && Object.isFrozen(skills[0]!.metadata)).toBe(true);
      expect(server.app.get(McpRegistry).getSkills()).toBe(skills);
    });

    it.each([
      ['mistyped', 'lists "refund" in `skills`'],
      ['unmapped', 'has `skills` that is not a list'],
    ])('admits nobody on a decision whose `skills` are %s', async (role, logged) => {
      await expect(connectAs(role)).rejects.toThrow();
      expect(server.logs.error.join()).toContain(logged);
    });

    it('shows the test client what a caller gets', async () => {
      const client = createMcpTestClient(server.app, { era, headers: { 'x-role': 'admin' } });
      expect((await client.listSkills())[0]).toEqual({
        name: 'refunds',
        description: 'About refunds.',
        uri: 'skill://refunds/SKILL.md',
        files: ['skill://refunds/SKILL.md', 'skill://refunds/rules/limits.md'],
      });
      await client.close();
    });
  });
});

describe('skills as people write them', () => {
  const FRONT_MATTER = {
    'byte-order-mark': '\ufeff---\nname: NAME\ndescription: "One: two"\n---\n',
    crlf: '---\r\nname: NAME\r\ndescription: >-\r\n  One:\r\n  two\r\n---\r\nBody\r\n',
    'blank-start': "\n\n--- \nname: 'NAME' # the folder\ndescription: 'One: two'\n--- \n",
    'quoted-lines': '---\nname: "NAME"\ndescription: "One:\n  two"\n---',
    'next-line': "---\nname: NAME\ndescription:\n  'One:\n  two'\n---\n",
    'wrapped-list':
      '---\r\nname: NAME\r\ndescription: "One: two"\r\nx:\r\n  [\r\n    a,\r\n  ]\r\n---\r\n',
    anchors:
      '---\nname: NAME\ndescription: &d "One: two"\nmetadata:\n  a: *d\n  b: "$& \\n"\n---\n',
    literal: '---\nname: NAME\ndescription: |-\n  One: two\nallowed-tools: [a, b]\n---\n---\n',
  };

  it.each(eras)('are read, and verified by the official client, in the %s era', async (era) => {
    const tree = Object.entries(FRONT_MATTER).map(([name, text]) => [
      `${name}/SKILL.md`,
      text.replace('NAME', name),
    ]);
    const client = new SkillsClient(await (await serve(Object.fromEntries(tree))).connect({ era }));
    const { skills } = await client.list();
    expect(skills).toHaveLength(tree.length);
    for (const skill of skills) {
      const file = await client.read(skill);
      expect(file).toMatchObject({ verified: true, frontmatter: { description: 'One: two' } });
      expect(file.text).toMatch(/^---\r?\n/);
    }
  });

  it('keep their body when their front matter is written again', async () => {
    const body = '---\r\nFirst\r\n---\r\na: "b\r\n';
    const server = await serve({ 'a/SKILL.md': `---\nname: a\ndescription: "x\n  y"\n${body}` });
    const read = await (await server.connect()).readResource({ uri: 'skill://a/SKILL.md' });
    expect(read.contents).toMatchObject([{ text: `---\nname: "a"\ndescription: "x y"\n${body}` }]);
  });

  it('may be listed one by one, twice, or through a link', async () => {
    const root = write({
      'all/a/SKILL.md': manifest('a'),
      'x/SKILL.md': manifest('b'),
      b: { link: 'x' },
    });
    const skills = ['b', 'all', 'all/a/'].map((path) => join(root, path));
    const { app } = await startApp({ mcp: { skills } });
    expect(app.get(McpRegistry).getSkills()).toMatchObject([{ name: 'a' }, { name: 'b' }]);
  });

  it('may hold links within their folder, as a mounted ConfigMap does', async () => {
    const server = await serve({
      'a/..2026/SKILL.md': manifest('a'),
      'a/..data': { link: '..2026' },
      'a/SKILL.md': { link: '..data/SKILL.md' },
    });
    const read = await (await server.connect()).readResource({ uri: 'skill://a/SKILL.md' });
    expect(read.contents).toMatchObject([{ text: manifest('a') }]);
  });

  it('are served as they were at boot, whatever takes their place on the disk', async () => {
    const root = write({ 'a/SKILL.md': manifest('a'), 'a/note.md': 'Old', '.secret': 'Key' });
    const server = await startApp({ mcp: { skills: [root] } });
    rmSync(join(root, 'a/note.md'));
    symlinkSync('../.secret', join(root, 'a/note.md'));
    const read = await (await server.connect()).readResource({ uri: 'skill://a/note.md' });
    expect(read.contents).toMatchObject([{ text: 'Old' }]);
  });
});

describe('the boot stops', () => {
  const a = { 'a/SKILL.md': manifest('a') };
  const only = (text: string | Buffer) => ({ 'a/SKILL.md': text });
  const megabyte = Buffer.alloc(2 ** 20, 0xff);

  it.each<[string, Tree, RegExp]>([
    ['an empty folder', {}, /has no SKILL.md. Add one/],
    ['a folder that is no skill', { ...a, 'b/notes.md': '' }, /b has no SKILL.md/],
    [
      'skill.md',
      { 'a/skill.md': '', 'a/more/x.md': '' },
      /a has skill.md, but no SKILL.md. Rename/,
    ],
    ['a SKILL.md that is a folder', { 'a/SKILL.md/x': '' }, /SKILL.md is missing/],
    ['no front matter', only('# A'), /must begin with .* Begin it with the lines/],
    ['unclosed front matter', only('---\nname: a\n'), /no closing .* Begin it with/],
    ['no description', only('---\nname: a\n---\n'), /"description". Begin it with/],
    ['a bare colon', only('---\nname: a\ndescription: Use: it\n---\n'), /in line 3: .* in quotes/],
    ['a key twice', only(manifest('a', 'name: a\n')), /invalid YAML in line 4: duplicate/],
    ['a list for front matter', only('---\n- a\n---\n'), /must be a mapping.* Begin it with/],
    ['a number in metadata', only(manifest('a', 'metadata:\n  v: 1.0\n')), /values in quotes/],
    ['UTF-16', only(Buffer.from(`\ufeff${manifest('a')}`, 'utf16le')), /Save it as UTF-8/],
    ['another name', only(manifest('b')), /Give the folder and `name` the same name/],
    ['a name with capitals', { 'My Skill/SKILL.md': manifest('My Skill') }, /lowercase letters/],
    ['one name twice', { ...a, 'b/a/SKILL.md': manifest('a') }, /has the name "a" too/],
    [
      'a link to a file outside',
      { ...a, x: '', 'a/x': { link: '../x' } },
      /x is a link out of the/,
    ],
    [
      'a link to a skill whose name starts alike',
      { ...a, 'ab/SKILL.md': manifest('ab'), 'a/more': { link: '../ab' } },
      /more is a link out of the skill's folder/,
    ],
    ['a linked SKILL.md', { x: manifest('a'), 'a/SKILL.md': { link: '../x' } }, /link out of the/],
    ['a skill that is a link', { ...a, b: { link: write(a) } }, /link out of that folder/],
    ['a broken link', { ...a, 'a/x': { link: 'y' } }, /x leads to no file/],
    ['a loop of links', { ...a, 'a/b/c': { link: '..' } }, /link to a folder that holds it/],
    ['a long text', { ...a, 'a/x.md': 'x'.repeat(2 ** 20 + 1) }, /x.md has .*maxResultBytes/],
    ['513 files', { ...a, ...many(512, (n) => [`a/${n}`, '']) }, /more than 512 files/],
    ['16 MiB', { ...a, ...many(16, (n) => [`a/${n}`, megabyte]) }, /is over 16 MiB/],
    ['257 skills', many(257, (n) => [`s${n}/SKILL.md`, manifest(`s${n}`)]), /at most 256 skills/],
  ])('on %s', (_, tree, message) => expect(serve(tree)).rejects.toThrow(message));

  it('on a path that is missing or a file, and names each', async () => {
    const root = write(a);
    const skills = [join(root, 'absent'), join(root, 'a/SKILL.md')];
    await expect(startApp({ mcp: { skills } })).rejects.toThrow(
      /2 problems:\n.*absent does not exist.* deploy the folder.*\n.*SKILL.md is a file/,
    );
  });

  it('on an option that is no list', () =>
    expect(startApp({ mcp: { skills: './skills' as never } })).rejects.toThrow(
      '`skills` must be a list',
    ));

  it("on a resource that has a skill's URI", async () => {
    const resources = [defineResource({ name: 'r', uri: 'skill://a/SKILL.md', read: () => '' })];
    await expect(serve(a, { resources })).rejects.toThrow('serves skill://a/SKILL.md too');
  });
});

it('a server without skills does not offer the extension', async () => {
  const resources = [defineResource({ name: 'r', uri: 'app://r', read: () => '' })];
  const { app, connect } = await startApp({ mcp: { resources, skills: [] } });
  expect(new SkillsClient(await connect()).supported).toBe(false);
  const client = createMcpTestClient(app);
  expect(await client.listSkills()).toEqual([]);
  await client.close();
});
