import { Body, Param, Query } from '@nestjs/common';
import { type } from 'arktype';
import { createZodDto, ZodValidationPipe } from 'nestjs-zod';
import * as v from 'valibot';
import { z } from 'zod';
import { toStandardSchema } from '../../src/interfaces/schema.interface.js';
import { ajv, bodySignature, inputSignature, problemsOf, signatureOf } from './signatures.js';

const libraries = [
  {
    name: 'Zod',
    issue: z.object({
      title: z.string().trim().min(1),
      state: z.enum(['closed', 'open']),
      points: z.int().positive().optional(),
      due: z.number().nullable(),
      code: z.string().refine(Boolean).optional(),
    }),
    optional: z.number().optional(),
    required: z.number(),
    impossible: z.object({ when: z.date() }),
  },
  {
    name: 'Valibot',
    issue: v.object({
      title: v.pipe(v.string(), v.trim(), v.minLength(1)),
      state: v.picklist(['closed', 'open']),
      points: v.optional(v.pipe(v.number(), v.integer(), v.gtValue(0))),
      due: v.nullable(v.number()),
      code: v.optional(v.pipe(v.string(), v.check<string>(Boolean))),
    }),
    optional: v.optional(v.number()),
    required: v.number(),
    impossible: v.object({ when: v.date() }),
  },
  {
    name: 'ArkType',
    issue: type({
      title: 'string > 0',
      state: "'closed' | 'open'",
      'points?': 'number.integer > 0',
      due: 'number | null',
      'code?': type('string').narrow(Boolean),
    }),
    optional: type('number | undefined'),
    required: type('number'),
    impossible: type({ when: 'Date' }),
  },
];

describe.each(libraries)('$name', ({ issue, optional, required, impossible }) => {
  it('is published by the rules of the hosts', async () => {
    const { schema, warnings } = await inputSignature(issue);
    expect(schema.properties).toEqual({
      title: { type: 'string', minLength: 1 },
      state: { type: 'string', enum: ['closed', 'open'] },
      points: { type: 'integer', minimum: 1 },
      due: { type: 'number', description: 'Send null to clear it.' },
      code: { type: 'string' },
    });
    expect(schema.required.toSorted()).toEqual(['due', 'state', 'title']);
    expect(warnings).toEqual([]);
    expect(toStandardSchema(issue)).toBe(issue);
  });

  it('keeps null only where the schema allows it', async () => {
    const { bind } = await inputSignature(issue);
    expect((await bind({ points: null, due: null })).body).toEqual({ due: null });
    expect((await bind({ due: 'null' })).body).toEqual({ due: null });
  });

  it("is read from a parameter's `schema`, whole or by key", async () => {
    class Items {
      run(
        @Query('limit', { schema: optional }) _limit: unknown,
        @Query('page', { schema: required }) _page: unknown,
        @Body({ schema: issue }) _body: unknown,
      ) {}
    }
    const { schema, warnings } = await signatureOf(Items);
    expect(schema.properties.limit).toEqual({ type: 'number' });
    expect(schema.required.toSorted()).toEqual(['due', 'page', 'state', 'title']);
    expect(warnings).toEqual([]);
  });

  it('fails the boot when it has no JSON form, unless `inputJsonSchema` stands in', async () => {
    expect(await problemsOf(inputSignature(impossible))).toEqual([
      expect.stringMatching(/`input` cannot be converted.*`inputJsonSchema`/s),
    ]);
    const inputJsonSchema = { type: 'object', properties: { when: { type: 'string' } } };
    const { schema, bind } = await inputSignature(impossible, { inputJsonSchema });
    expect(schema).toEqual(inputJsonSchema);
    expect((await bind({ when: 'now' })).body).toEqual({ when: 'now' });
  });
});

describe('Standard Schemas', () => {
  const propertyOf = async (value: z.ZodType) =>
    (await inputSignature(z.object({ value }))).properties.value;

  it.each<[string, z.ZodType, object]>([
    ['a literal', z.literal('a'), { type: 'string', enum: ['a'] }],
    ['a format, without its pattern', z.email(), { type: 'string', format: 'email' }],
    ['a coerced date', z.coerce.date(), { type: 'string', format: 'date-time' }],
    [
      'a preprocessed date',
      z.preprocess(String, z.date()),
      { type: 'string', format: 'date-time' },
    ],
    ['what a transform takes', z.string().transform(Number), { type: 'string' }],
    [
      'a flagged pattern',
      z.string().regex(/^a$/i),
      { type: 'string', description: 'Must match /^a$/i.' },
    ],
    [
      'a union of scalars',
      z.union([z.string(), z.boolean()]),
      { description: 'Either string or boolean.' },
    ],
    [
      'a tuple',
      z.tuple([z.number(), z.number()]),
      {
        type: 'array',
        minItems: 2,
        maxItems: 2,
        items: { type: 'number' },
        description: 'In order: number, number.',
      },
    ],
    [
      'annotations',
      z.boolean().default(false).meta({ title: 'Force', description: 'Skip checks' }),
      { type: 'boolean', title: 'Force', description: 'Skip checks', default: false },
    ],
  ])('publishes %s', async (_, value, expected) => {
    expect(await propertyOf(value)).toEqual(expected);
  });

  it('describes a flagged Valibot pattern in words', async () => {
    const { properties } = await inputSignature(v.object({ a: v.pipe(v.string(), v.regex(/a/i)) }));
    expect(properties.a).toEqual({ type: 'string', description: 'Must match /a/i.' });
  });

  it('inlines references, ends a cycle, and still reads arguments at every depth', async () => {
    const Place = z.object({ city: z.string() }).meta({ id: 'Place' });
    const Node: z.ZodType = z.object({
      from: Place.optional(),
      to: Place.optional(),
      get children() {
        return z.array(Node).optional();
      },
    });
    const { properties, bind } = await inputSignature(Node);
    expect(properties.from.required).toEqual(['city']);
    expect(properties.to).toEqual(properties.from);
    expect(JSON.stringify(properties)).toContain('same fields');
    const deep = (leaf: object) => ({ children: [{ children: [{ children: [leaf] }] }] });
    expect((await bind(deep({ from: null, to: '{"city":"Oslo"}' }))).body).toEqual(
      deep({ to: { city: 'Oslo' } }),
    );
  });

  it('ends a cycle that passes through no object', async () => {
    expect(await propertyOf(z.json())).toEqual({ description: expect.stringContaining('Either') });
  });

  const Payment = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('card'), amount: z.number(), last4: z.string() }),
    z.object({ kind: z.literal('cash'), amount: z.number() }),
  ]);

  it('keeps a discriminated union inside, and merges one at the root', async () => {
    expect((await propertyOf(Payment)).anyOf).toHaveLength(2);
    const { schema } = await inputSignature(Payment);
    expect(schema.properties.kind.enum).toEqual(['card', 'cash']);
    expect(schema.required).toEqual(['kind', 'amount']);
    expect(ajv.validate(schema, { kind: 'card', amount: 1, last4: '1234' })).toBe(true);
  });

  it('joins the sides of an intersection', async () => {
    const both = z.intersection(z.object({ a: z.string() }), z.object({ b: z.number() }));
    expect((await inputSignature(both)).schema.required).toEqual(['a', 'b']);
  });

  it('lets a loose object take other arguments', async () => {
    const { bind } = await inputSignature(z.looseObject({ a: z.string() }));
    expect((await bind({ a: 'x', b: 1 })).body).toEqual({ a: 'x', b: 1 });
  });

  it('reads a nestjs-zod DTO, and a pipe that holds a schema', async () => {
    const schema = z.object({ name: z.string() });
    class NameDto extends createZodDto(schema) {}
    class Items {
      run(@Body(new ZodValidationPipe(schema)) _body: unknown) {}
    }
    expect(toStandardSchema(NameDto)).toBe(schema);
    expect((await bodySignature(NameDto)).schema.required).toEqual(['name']);
    expect((await signatureOf(Items)).schema.required).toEqual(['name']);
  });

  it('lets `params`, `query` and `body` describe a route, and never runs them', async () => {
    const refine = jest.fn(() => false);
    class Items {
      run(@Param() _params: any, @Query() _query: any, @Body() _body: any) {}
    }
    const signature = await signatureOf(Items, {
      path: '/:id',
      params: z.object({ id: z.uuid() }),
      query: v.object({ dry: v.optional(v.boolean()) }),
      body: z.object({ name: z.string().refine(refine) }),
    });
    expect(signature.warnings).toEqual([]);
    expect(signature.properties.id.format).toBe('uuid');
    const args = { id: 'x', dry: true, name: 'n' };
    expect(await signature.bind(args)).toEqual({
      params: { id: 'x' },
      query: 'dry=true',
      body: { name: 'n' },
      headers: {},
    });
    expect(await signature.explain(args)).toEqual(['"id" must match format "uuid".']);
    expect(refine).not.toHaveBeenCalled();
  });

  it('fails the boot on a library that offers no conversion', async () => {
    const own = {
      '~standard': { version: 1, vendor: 'own', validate: (value: unknown) => ({ value }) },
    };
    expect(await problemsOf(inputSignature(own))).toEqual([
      expect.stringContaining('this own schema does not offer Standard JSON Schema'),
    ]);
  });
});

describe('inputJsonSchema', () => {
  const given = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: { list: { type: 'array', items: { type: 'string' } } },
    properties: { id: { type: 'string' }, tags: { $ref: '#/$defs/list' } },
  };
  class Items {
    run(@Param('id') _id: string) {}
  }

  it('is published as given, with a warning where it breaks a rule', async () => {
    const { schema, warnings } = await inputSignature(undefined, {
      inputJsonSchema: async () => given,
    });
    expect(schema).toEqual(given);
    expect(warnings).toContainEqual(expect.stringMatching(/at "tags", has \$ref/));
  });

  it("sends its own arguments to the body or the query, by the route's method", async () => {
    const bind = async (method: string) =>
      (await signatureOf(Items, { path: '/:id', method, inputJsonSchema: given })).bind({
        id: '1',
        tags: '["a","b"]',
      });
    expect(await bind('POST')).toMatchObject({ params: { id: '1' }, body: { tags: ['a', 'b'] } });
    expect(await bind('GET')).toMatchObject({ query: 'tags=a&tags=b', body: undefined });
  });

  it('does not bring back a field that is omitted', async () => {
    const input = z.object({ id: z.string(), tags: z.array(z.string()) });
    expect(
      await problemsOf(inputSignature(input, { inputJsonSchema: given, omit: ['tags'] })),
    ).toEqual([expect.stringContaining('"tags", which is omitted or fixed')]);
  });

  it.each([
    [{ type: 'string' }, 'does not describe an object'],
    [() => Promise.reject(new Error('no file')), 'no file'],
  ])('fails the boot on %p', async (inputJsonSchema, message) => {
    expect(await problemsOf(inputSignature(undefined, { inputJsonSchema }))).toEqual([
      expect.stringContaining(message),
    ]);
  });
});
