import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { APP_PIPE } from '@nestjs/core';
import { defineTool, McpTool } from 'nestjs-mcp-controllers';
import { createZodDto, ZodValidationPipe } from 'nestjs-zod';
import { z as z4 } from 'zod';
import * as mini from 'zod/mini';
import { z as late } from 'zod/v3';
import { z as early } from 'zod3';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { bodySignature, inputSignature, outputSignature, problemsOf } from './signatures.js';

enum Speed {
  Slow = 'slow',
  Fast = 'fast',
}

const SAME_IN_ZOD_4: Record<string, (z: any) => unknown> = {
  'a bounded string': (z) => z.string().min(1).max(9).describe('A name'),
  'a pattern': (z) => z.string().regex(/^[a-z]+$/),
  'an email address': (z) => z.string().email(),
  'a UUID': (z) => z.string().uuid(),
  'a URL': (z) => z.string().url(),
  'an integer': (z) => z.number().int().positive().max(5),
  'a multiple': (z) => z.number().gt(0).multipleOf(5),
  'a coerced number': (z) => z.coerce.number().default(1),
  'a coerced date': (z) => z.coerce.date(),
  'a nullish boolean': (z) => z.boolean().nullish(),
  'an enum': (z) => z.enum(['a', 'b']).optional(),
  'a native enum': (z) => z.nativeEnum(Speed),
  'a union of literals': (z) => z.union([z.literal('a'), z.literal('b'), z.null()]),
  'a union of types': (z) => z.string().or(z.number()),
  'a list': (z) => z.array(z.string()).min(1).max(3),
  'a record': (z) => z.record(z.string(), z.number()),
  'a strict object': (z) => z.object({ a: z.string() }).strict(),
  'an open object': (z) => z.object({ a: z.string() }).passthrough(),
  'an intersection': (z) => z.object({ a: z.string() }).and(z.object({ b: z.number() })),
  'a discriminated union': (z) =>
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('a'), n: z.number() }),
      z.object({ kind: z.literal('b') }),
    ]),
  'a refinement': (z) =>
    z.string().refine(() => {
      throw new Error('Ran at boot');
    }),
  'a transform': (z) => z.string().transform(Number),
  'a pipe': (z) => z.string().pipe(z.coerce.number()),
  'a brand': (z) => z.string().brand('Id').readonly(),
};

describe.each<[string, any]>([
  ['Zod 3.22, which is no Standard Schema', early],
  ['zod/v3', late],
])('%s', (_, z) => {
  it.each(Object.entries(SAME_IN_ZOD_4))('publishes %s as Zod 4 does', async (_name, make) => {
    const schemaWith = async (zod: any) =>
      (await bodySignature(createZodDto(zod.object({ value: make(zod) })))).schema;
    expect(await schemaWith(z)).toEqual(await schemaWith(z4));
  });

  it('ends a schema that holds itself', async () => {
    const Tree: any = z.lazy(() => z.object({ name: z.string(), children: z.array(Tree) }));
    const { properties } = await inputSignature(z.object({ tree: Tree }));
    expect(properties.tree.properties.children.items.description).toMatch(/same fields/);
  });

  it('refuses one that builds itself anew without end', async () => {
    const tree = (): any => z.object({ child: z.lazy(() => tree()).optional() });
    expect(await problemsOf(inputSignature(tree()))).toEqual([
      expect.stringContaining('never ends'),
    ]);
  });

  it('names a value that JSON cannot hold, unless it is preprocessed', async () => {
    expect(await problemsOf(inputSignature(z.object({ a: z.object({ at: z.date() }) })))).toEqual([
      expect.stringContaining('JSON cannot hold a value of the type date'),
    ]);
    const { properties } = await inputSignature(
      z.object({ at: z.preprocess((text: any) => new Date(text), z.date()) }),
    );
    expect(properties.at).toEqual({ type: 'string', format: 'date-time' });
  });

  it('leaves out an optional field that JSON cannot hold', async () => {
    const { properties } = await inputSignature(
      z.object({ text: z.string(), at: z.date().nullish(), tags: z.set(z.string()).optional() }),
    );
    expect(Object.keys(properties)).toEqual(['text']);
  });

  it('describes a result', async () => {
    const { checkOutput } = await outputSignature(
      z.object({ at: z.date(), n: z.string().transform(Number) }),
    );
    expect(
      await checkOutput!({ at: new Date(0).toISOString(), n: 1, extra: true }),
    ).toBeUndefined();
    expect(await checkOutput!({ n: 1 })).toContain("'at'");
  });

  it("serves nestjs-zod's DTOs and pipe, and a standalone tool", async () => {
    const Note = z.object({
      text: z.string().min(2),
      pinned: z.boolean().default(false),
      style: z.object({ color: z.string().optional() }).optional(),
    });
    class NoteDto extends createZodDto(Note) {}
    class PageDto extends createZodDto(z.object({ page: z.coerce.number().int().default(1) })) {}
    @Controller('notes')
    class Notes {
      @Post() @McpTool({ name: 'create', output: NoteDto }) create(@Body() note: NoteDto) {
        return note;
      }
      @Get()
      @McpTool({ name: 'list' })
      list(
        @Query() { page }: PageDto,
        @Query('tag', new ZodValidationPipe(z.enum(['a']).optional())) tag: unknown,
      ) {
        return { page, tag };
      }
    }
    const echo = defineTool({
      name: 'echo',
      description: 'Echoes',
      input: Note,
      output: Note,
      execute: (note: unknown) => note,
    });
    const { connect } = await startApp({
      controllers: [Notes],
      providers: [{ provide: APP_PIPE, useClass: ZodValidationPipe }],
      mcp: { tools: [echo] },
    });
    const client = await connect();
    const list = (await client.listTools()).tools.find(({ name }) => name === 'list');
    expect(list?.inputSchema).toEqual({
      type: 'object',
      properties: { page: { type: 'integer', default: 1 }, tag: { type: 'string', enum: ['a'] } },
    });
    const call = (name: string, args: any) => client.callTool({ name, arguments: args });
    expect(resultOf(await call('list', { page: 2, tag: 'a' }))).toEqual({ page: 2, tag: 'a' });
    for (const name of ['create', 'echo']) {
      expect(resultOf(await call(name, { text: 'hi' }))).toEqual({ text: 'hi', pinned: false });
      expect(errorOf(await call(name, { text: 'h' })).status).toBe(400);
      expect(
        (await call(name, { text: 'hi', style: { colour: 'red' } })).structuredContent,
      ).toHaveProperty('notice', expect.stringContaining('colour'));
    }
  });

  it('reports a schema with no JSON form beside every other problem, in one boot', async () => {
    class WhenDto extends createZodDto(z.object({ at: z.date() })) {}
    @Controller()
    class Items {
      @Post('a') @McpTool({ name: 'not legal!' }) both(@Body() _when: WhenDto) {}
      @Post('b') @McpTool({ name: 'nor this!' }) named() {}
      @Post('c') @McpTool({ name: 'same' }) sound() {}
      @Post('d') @McpTool({ name: 'same', titel: 'A' } as any) thrice(@Body() _when: WhenDto) {}
    }
    const { message } = await startApp({ controllers: [Items] }).catch((error) => error);
    expect(message.split('\n')).toEqual([
      expect.stringContaining('has 6 problems'),
      expect.stringMatching(/Items.both .*"not legal!"/),
      expect.stringMatching(/Items.both .*type date/),
      expect.stringMatching(/Items.named .*"nor this!"/),
      expect.stringMatching(/Items.thrice .*`titel` is not an option/),
      expect.stringMatching(/Items.thrice .*type date/),
      expect.stringMatching(/Items.thrice .*Items.sound has the name "same" too/),
    ]);
  });
});

it('names the version of a Zod 4 schema that cannot write JSON Schema', async () => {
  expect(await problemsOf(inputSignature(mini.object({ a: mini.string() })))).toEqual([
    expect.stringMatching(/from Zod 4\.\d+\.\d+.*zod\/mini/),
  ]);
});
