import { Body, Param, ParseArrayPipe, Query, ValidationPipe } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { Expose, Type } from 'class-transformer';
import * as v from 'class-validator';
import { z } from 'zod';
import { Failure } from '../../src/common/failure.js';
import { bodySignature, caller, inputSignature, problemsOf, signatureOf } from './signatures.js';

class Address {
  @v.IsOptional() @v.IsString() city?: string;
}
class Patch {
  @v.IsOptional() @v.IsString() text?: string;
  @v.IsOptional() @v.IsInt() count?: number;
  @v.IsOptional() @v.IsBoolean() done?: boolean;
  @v.IsOptional() @v.IsString({ each: true }) tags?: string[];
  @v.IsOptional() @v.ValidateNested() @Type(() => Address) home?: Address;
  @v.IsOptional() @v.IsInt() @ApiProperty({ nullable: true }) due?: number;
}
class Open {
  run(@Query() _query: any) {}
}

describe('what hosts and models send', () => {
  const deep = `${'['.repeat(5000)}${']'.repeat(5000)}`;

  it.each<[string, object, object?]>([
    [
      'JSON text',
      { tags: ' ["a"]', home: '{"city":"Oslo"}' },
      { tags: ['a'], home: { city: 'Oslo' } },
    ],
    ['JSON text in a string field', { text: '["a"]' }],
    ['JSON text of the wrong kind', { tags: '{"a":1}', home: '[1]' }],
    ['broken JSON text', { tags: '["a"' }],
    ['null for unset fields', { text: null, home: { city: null } }, { home: {} }],
    ['null for a nullable field', { due: null }],
    [
      'the text null',
      { due: 'null', text: 'null', count: 'null' },
      { due: null, text: 'null', count: 'null' },
    ],
    ['falsy values', { text: '', count: 0, done: false, tags: [] }],
    ['a wrong type, which is for the app to refuse', { count: '5' }],
  ])('%s', async (_, args, expected = args) => {
    const before = JSON.stringify(args);
    expect((await (await bodySignature(Patch)).bind(args)).body).toEqual(expected);
    expect(JSON.stringify(args)).toBe(before);
  });

  it('refuses JSON text past the limit on depth', async () => {
    expect(await problemsOf((await bodySignature(Patch)).bind({ tags: deep }))).toContain(
      '"tags" nests deeper than limits.maxDepth (64).',
    );
  });

  it('keeps null for the fields that `nullable` names, in that tool alone', async () => {
    const { properties, bind } = await bodySignature(Patch, { nullable: ['text', 'home.city'] });
    const args = { text: null, home: { city: null } };
    expect(properties.text).toEqual({ type: 'string', description: 'Send null to clear it.' });
    expect((await bind({ ...args, count: null })).body).toEqual(args);
    const open = await bodySignature(Object, { nullable: ['a'] });
    expect((await open.bind({ a: null, b: null })).body).toEqual({ a: null });
  });

  it('writes path arguments as text, and refuses what text cannot hold', async () => {
    const { bind } = await signatureOf(undefined, { path: '/:id{/:part}/*rest' });
    expect((await bind({ id: 7, part: null, rest: ['a', 1] })).params).toEqual({
      id: '7',
      rest: 'a/1',
    });
    for (const [id, problem] of [
      [{ a: 1 }, 'must be a string'],
      [2 ** 60, 'send it as a string'],
      ['\ud83d', 'well-formed'],
      [null, '"id" is required'],
    ] as const) {
      expect((await problemsOf(bind({ id, rest: 'a' })))[0]).toContain(problem);
    }
  });

  it('refuses `__proto__`, and treats other inherited names as any other', async () => {
    const { bind } = await bodySignature(Object);
    expect(await problemsOf(bind(JSON.parse('{"__proto__":{"role":"admin"}}')))).toEqual([
      '"__proto__" cannot be set. Leave it out.',
    ]);
    expect(JSON.stringify((await bind({ toString: 1 })).body)).toBe('{"toString":1}');
    const known = await bodySignature(Patch);
    expect((await problemsOf(known.bind({ constructor: 1 })))[0]).toContain('Unknown argument');
  });
});

describe.each([
  ['omit', { omit: ['isAdmin'] }, {}],
  ['omit, by its exposed name', { omit: ['is admin'] }, {}],
  ['fixed', { fixed: { isAdmin: false } }, { 'is admin': false }],
])('%s', (_, options, filled) => {
  class User {
    @v.IsString() name!: string;
    @Expose({ name: 'is admin' }) @v.IsOptional() @v.IsBoolean() isAdmin?: boolean;
  }
  class Bulk {
    run(@Body(new ParseArrayPipe({ items: User })) _users: User[]) {}
  }
  const forms: [string, () => Promise<any>, (user: object) => object, (user: object) => unknown][] =
    [
      ['flat', () => bodySignature(User, options), (user) => user, (user) => user],
      ['standalone', () => inputSignature(User, options), (user) => user, (user) => user],
      [
        'nested, as JSON text',
        () => bodySignature(User, { ...options, arguments: 'nested' }),
        (user) => ({ body: JSON.stringify(user) }),
        (user) => user,
      ],
      ['a list', () => signatureOf(Bulk, options), (user) => ({ body: [user] }), (user) => [user]],
    ];

  it.each(forms)('holds under every spelling: %s', async (_form, build, asArguments, asBody) => {
    const { schema, bind } = await build();
    expect(JSON.stringify(schema)).not.toMatch(/admin/i);
    expect((await bind(asArguments({ name: 'a' }))).body).toEqual(asBody({ name: 'a', ...filled }));
    for (const key of ['isAdmin', 'is admin', 'is_admin']) {
      for (const value of [true, null]) {
        expect(await problemsOf(bind(asArguments({ name: 'a', [key]: value })))).toEqual([
          expect.stringContaining(`${key}" cannot be set`),
        ]);
      }
    }
  });

  it('cannot be slipped past inside a body of another type', async () => {
    const nested = await bodySignature(User, { ...options, arguments: 'nested' });
    const list = await signatureOf(Bulk, options);
    const user = { name: 'a', isAdmin: true };
    await expect(nested.bind({ body: [user] })).rejects.toThrow('"body" must be an object');
    await expect(list.bind({ body: [[user]] })).rejects.toThrow('"body[0]" must be an object');
    await expect(list.bind({ body: user })).rejects.toThrow('"body" must be an array');
  });
});

describe('omit and fixed', () => {
  it.each(['role', 'role[]', 'role[0]', '[role]', 'role.x'])(
    'refuse %s in a body or a query of unknown shape',
    async (key) => {
      const body = await bodySignature(Object, { omit: ['role'] });
      const query = await signatureOf(Open, { fixed: { role: 'user' }, nestedQueries: true });
      await expect(body.bind({ [key]: 'admin' })).rejects.toThrow('cannot be set');
      await expect(query.bind({ [key]: 'admin' })).rejects.toThrow('cannot be set');
      expect((await query.bind({ roles: 1 })).query).toBe('roles=1&role=user');
    },
  );

  it('hold in each variant of a union', async () => {
    const input = z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('a'), owner: z.string() }),
      z.object({ kind: z.literal('b'), owner: z.string() }),
    ]);
    const { bind } = await inputSignature(input, { omit: ['owner'], arguments: 'nested' });
    await expect(bind({ body: { kind: 'b', owner: 'x' } })).rejects.toThrow('cannot be set');
  });

  class Items {
    run(@Param('id') _id: string, @Query('tenant') _tenant: string, @Body('id') _bodyId: string) {}
  }
  const items = (options: object) => signatureOf(Items, { path: '/:id', ...options });

  it("omit a body's copy of a path parameter, which makes the arguments flat", async () => {
    const { bind } = await items({ omit: ['id'] });
    const { params, body } = await bind({ id: 'a' });
    expect({ params, body }).toEqual({ params: { id: 'a' }, body: {} });
  });

  it('fix a name in every place that has it, or in the one that is named', async () => {
    const tenant = async ({ claims }: any) => claims.tenant;
    const all = await items({ fixed: { id: ({ subject }: any) => subject, tenant } });
    expect(all.properties).toEqual({});
    expect(await all.bind({})).toMatchObject({
      params: { id: 'ada' },
      query: 'tenant=acme',
      body: { id: 'ada' },
    });
    const one = await items({ fixed: { 'body.id': 'b' } });
    expect(await one.bind({ id: 'a' })).toMatchObject({ params: { id: 'a' }, body: { id: 'b' } });
  });

  it.each([[undefined], [null], [[]], ['\ud83d']])(
    'fail the call, as no fault of the agent, when a fixed filter is %j',
    async (value) => {
      const { bind } = await items({ omit: ['id'], fixed: { tenant: () => value } });
      const error = await bind({ id: 'a' }).catch((reason) => reason);
      expect(error.message).toMatch(/`fixed`.*"tenant"/);
      expect(error).not.toBeInstanceOf(Failure);
    },
  );

  it('give each call its own copy of a fixed object', async () => {
    const { bind } = await bodySignature(Patch, { fixed: { tags: ['a'] } });
    ((await bind({})).body as any).tags.push('b');
    expect((await bind({})).body).toEqual({ tags: ['a'] });
  });

  it('fail the boot when `whitelist` would remove the fixed field', async () => {
    class Dto {
      @v.IsString() name!: string;
      @ApiProperty() tenant!: string;
    }
    const pipes = [new ValidationPipe({ whitelist: true })];
    expect(await problemsOf(bodySignature(Dto, { pipes, fixed: { tenant: 'a' } }))).toEqual([
      expect.stringContaining('removes before the handler'),
    ]);
  });
});

describe('headers', () => {
  const headers = ['If-Match', 'X-Version'];
  const sending = { ...caller, headers: { 'if-match': 'theirs', 'x-version': '1' } };

  it("come from arguments, but never in place of the caller's own", async () => {
    const { bind } = await signatureOf(undefined, { headers });
    expect((await bind({ 'If-Match': 'a', 'X-Version': 2 })).headers).toEqual({
      'if-match': 'a',
      'x-version': '2',
    });
    expect((await bind({ 'If-Match': 'a' }, sending)).headers).toEqual({});
  });

  it('can be fixed, whatever the caller sends', async () => {
    const { properties, bind } = await signatureOf(undefined, {
      headers,
      fixed: { 'x-version': '2' },
    });
    expect(Object.keys(properties)).toEqual(['If-Match']);
    expect((await bind({}, sending)).headers).toEqual({ 'x-version': '2' });
  });

  it.each([['a\r\nX-Admin: 1'], ['a\0'], ['日本'], ['a'.repeat(8193)], [['a']]])(
    'refuse illegal value %#',
    async (value) => {
      const { bind } = await signatureOf(undefined, { headers });
      await expect(bind({ 'If-Match': value })).rejects.toThrow('"If-Match" must be');
    },
  );
});

describe('queryStyle', () => {
  const args = { ids: [1, 2], none: [], where: { a: [true], b: [{ c: 'x' }] } };
  const JSON_TEXT = 'where={"a":[true],"b":[{"c":"x"}]}';
  const BRACKETS = 'ids[]=1&ids[]=2&where[a][]=true&where[b][0][c]=x';

  it.each<[object, string]>([
    [{}, `ids=1&ids=2&${JSON_TEXT}`],
    [{ nestedQueries: true }, BRACKETS],
    [{ queryStyle: 'brackets' }, BRACKETS],
    [{ queryStyle: 'json', nestedQueries: true }, `ids=[1,2]&none=[]&${JSON_TEXT}`],
    [{ queryStyle: 'comma' }, `ids=1,2&${JSON_TEXT}`],
  ])('%j', async (options, expected) => {
    const { query } = await (await signatureOf(Open, options)).bind(args);
    expect(decodeURIComponent(query)).toBe(expected);
  });

  it.each<[object, object, string]>([
    [{ queryStyle: 'comma' }, { tags: ['a,b'] }, 'would read as two'],
    [{ queryStyle: 'brackets' }, { where: { 'a][b': 1 } }, 'bracket'],
    [{ queryStyle: 'brackets', omit: ['role'] }, { '': { role: 'admin' } }, 'empty key'],
    [{}, { ids: Array(1001).fill(1) }, 'longer than 1000 values'],
    [{ fixed: { tenant: 'a' } }, { ids: Array(1000).fill(1) }, '"ids" makes the query longer'],
  ])('refuses what would arrive as another value, case %#', async (options, sent, problem) => {
    await expect((await signatureOf(Open, options)).bind(sent)).rejects.toThrow(problem);
  });
});
