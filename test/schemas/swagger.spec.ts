import * as mapped from '@nestjs/mapped-types';
import { Body, Param, Query, Req, ValidationPipe } from '@nestjs/common';
import * as swagger from '@nestjs/swagger';
import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { Type } from 'class-transformer';
import * as v from 'class-validator';
import { nestMajor } from '../support/adapters.js';
import { compileProgram } from './compile-program.js';
import { bodySignature, signatureOf } from './signatures.js';

enum Level {
  Low,
  High,
}
class Tag {
  @ApiProperty() label!: string;
}
const TAG = { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] };

describe('Swagger lists', () => {
  const list = (items: object) => ({ type: 'array', items });

  it.each([undefined, 'Colour'])(
    'a query of enum values is one list, with enumName %s',
    async (enumName) => {
      class Items {
        @swagger.ApiQuery({ name: 'colours', enum: ['r', 'g'], isArray: true, enumName })
        run(@Query('colours') _colours: string[]) {}
      }
      const { properties } = await signatureOf(Items, { method: 'GET' });
      expect(properties.colours).toEqual(list({ type: 'string', enum: ['r', 'g'] }));
    },
  );

  it('a body of strings keeps its element type', async () => {
    class Items {
      @swagger.ApiBody({ type: [String] }) run(@Body() _names: string[]) {}
    }
    expect((await signatureOf(Items)).properties.body).toEqual(list({ type: 'string' }));
  });

  it('@Type() names the innermost elements of a list of lists', async () => {
    class Grid {
      @ApiProperty({ type: [[Number]] as any }) @Type(() => Number) cells!: number[][];
    }
    expect((await bodySignature(Grid)).properties.cells).toEqual(list(list({ type: 'number' })));
  });
});

describe('Swagger properties', () => {
  it.each<[string, any, object]>([
    ['a lazy class', { type: () => Tag }, TAG],
    ['a lazy list', { type: () => [Tag] }, { type: 'array', items: TAG }],
    [
      'a list with bounds',
      { type: [String], maxItems: 2, maxLength: 3, description: 'Tags' },
      { type: 'array', maxItems: 2, description: 'Tags', items: { type: 'string', maxLength: 3 } },
    ],
    [
      'a list of an enum',
      { enum: ['a', 'b'], isArray: true },
      { type: 'array', items: { type: 'string', enum: ['a', 'b'] } },
    ],
    [
      'a lazy enum',
      { enum: () => Level },
      // Before version 12, Swagger records only the values.
      {
        type: 'integer',
        minimum: 0,
        maximum: 1,
        description: nestMajor < 12 ? 'One of: 0, 1.' : 'One of: 0 (Low), 1 (High).',
      },
    ],
    [
      'an OpenAPI 3.0 exclusive bound',
      { type: 'integer', minimum: 0, exclusiveMinimum: true },
      { type: 'integer', minimum: 1 },
    ],
    [
      'a nullable field',
      { type: String, nullable: true, default: null, description: 'Note' },
      { type: 'string', description: 'Note. Send null to clear it.' },
    ],
    [
      'a format that hosts do not know',
      { type: String, format: 'password', example: 's3' },
      { type: 'string', description: 'Format: password.', examples: ['s3'] },
    ],
    [
      'a map',
      { type: 'object', additionalProperties: { type: 'number' } },
      { type: 'object', properties: {}, additionalProperties: { type: 'number' } },
    ],
    [
      'a union of scalars',
      { oneOf: [{ type: 'string' }, { type: 'number' }] },
      { description: 'Either string or number.' },
    ],
    ['a reference to an extra model', { allOf: [{ $ref: swagger.getSchemaPath(Tag) }] }, TAG],
  ])('publishes %s', async (_, options, expected) => {
    @swagger.ApiExtraModels(Tag)
    class Dto {}
    ApiProperty(options)(Dto.prototype, 'value');
    const { properties, warnings } = await bodySignature(Dto);
    expect(properties.value).toEqual(expected);
    expect(warnings).toEqual([]);
  });

  it('lets the validator win every disagreement', async () => {
    class Dto {
      @ApiPropertyOptional({ type: String, example: 'x', maximum: 5 })
      @v.IsInt()
      @v.Max(9)
      a!: number;
      @ApiProperty({ enum: ['x', 'y'] }) @v.IsOptional() @v.IsIn(['x']) b?: string;
      @ApiProperty({ nullable: true }) @v.IsString() c!: string;
      @ApiProperty({ type: 'integer' }) @v.Min(1) @Type(() => Number) d!: number;
    }
    expect((await bodySignature(Dto)).schema).toEqual({
      type: 'object',
      properties: {
        a: { type: 'integer', maximum: 9 },
        b: { type: 'string', enum: ['x'] },
        c: { type: 'string' },
        d: { type: 'integer', minimum: 1 },
      },
      required: ['a', 'c', 'd'],
    });
  });

  // Before version 12, @ApiHideProperty() records nothing.
  const itOnSwagger12 = nestMajor < 12 ? it.skip : it;
  itOnSwagger12(
    'leaves hidden and read-only fields out, and warns of one that the pipe requires',
    async () => {
      class Dto {
        @ApiProperty() name!: string;
        @ApiProperty({ readOnly: true }) id!: string;
        @swagger.ApiHideProperty() @v.IsString() tenant!: string;
      }
      const { properties, warnings } = await bodySignature(Dto);
      expect(Object.keys(properties)).toEqual(['name']);
      expect(warnings).toEqual([expect.stringMatching(/"tenant" is required.*`fixed`/)]);
      expect((await bodySignature(Dto, { fixed: { tenant: 'a' } })).warnings).toEqual([]);
    },
  );

  it("does not change the user's metadata", async () => {
    const fallback = ['a'];
    class Dto {
      @ApiProperty({ type: [String], default: fallback }) tags!: string[];
    }
    const read = () => Reflect.getMetadata('swagger/apiModelProperties', Dto.prototype, 'tags');
    const before = { ...read() };
    const { properties } = await bodySignature(Dto, { nullable: ['tags'] });
    expect(read()).toEqual(before);
    expect(properties.tags.default).toEqual(fallback);
    expect(properties.tags.default).not.toBe(fallback);
  });
});

describe('Swagger operations', () => {
  it('reads the description, parameters and body', async () => {
    class Items {
      @swagger.ApiOperation({ summary: 'Tag an item', description: 'Replaces its tag.' })
      @swagger.ApiParam({ name: 'id', description: 'The item', type: Number })
      @swagger.ApiQuery({ name: 'mode', enum: ['fast', 'safe'] })
      @swagger.ApiQuery({ name: 'only', required: false, type: [Number] })
      @swagger.ApiBody({ type: Tag })
      run(@Param('id') _id: string, @Query('mode') _mode: string, @Body() _body: any) {}
    }
    const { schema, description, warnings } = await signatureOf(Items, { path: '/:id' });
    expect(description).toBe('Tag an item\n\nReplaces its tag.');
    expect(schema.properties).toEqual({
      id: { type: 'number', description: 'The item' },
      mode: { type: 'string', enum: ['fast', 'safe'] },
      only: { type: 'array', items: { type: 'number' } },
      label: { type: 'string' },
    });
    expect(schema.required).toEqual(['id', 'mode', 'label']);
    expect(warnings).toEqual([]);
  });

  it('takes the body of a handler that reads the raw request from @ApiBody()', async () => {
    class Items {
      @swagger.ApiBody({ schema: TAG })
      run(@Req() _request: unknown) {}
    }
    expect((await signatureOf(Items)).schema).toEqual(TAG);
  });

  it('reads the doc comment that the plugin records for an SWC build', async () => {
    class Items {
      static _OPENAPI_METADATA_FACTORY = () => ({ run: { summary: 'List the items.' } });
      run() {}
    }
    expect((await signatureOf(Items)).description).toBe('List the items.');
  });
});

describe("Swagger's CLI plugin", () => {
  it('loses its guesses to the validators, and keeps its types under a decorator', async () => {
    class Dto {
      @v.IsPositive() share!: number;
      @ApiProperty({ description: 'Tags' }) tags!: Tag[];
    }
    // An SWC build loads the plugin's metadata after the decorators have run.
    Object.assign(Dto, {
      _OPENAPI_METADATA_FACTORY: () => ({
        share: { required: true, type: () => Number, minimum: 1 },
        tags: { required: true, type: () => [Tag] },
      }),
    });
    expect((await bodySignature(Dto)).properties).toEqual({
      share: { type: 'number', exclusiveMinimum: 0 },
      tags: { type: 'array', description: 'Tags', items: TAG },
    });
  });

  it('gives types, optionality and doc comments to a class with no decorators', async () => {
    const { Order } = compileProgram(`
      export enum Speed { Slow = 'slow', Fast = 'fast' }
      export class Line { sku: string; }
      export class Base {
        /** What the buyer wrote. */
        note?: string | null;
      }
      export class Order extends Base {
        lines: Line[];
        speeds?: Speed[];
        size: { width: number; height?: number };
        count: number = 1;
      }`);
    const { schema, warnings } = await bodySignature(Order);
    expect(schema).toEqual({
      type: 'object',
      properties: {
        note: { type: 'string', description: 'What the buyer wrote. Send null to clear it.' },
        lines: {
          type: 'array',
          items: { type: 'object', properties: { sku: { type: 'string' } }, required: ['sku'] },
        },
        speeds: { type: 'array', items: { type: 'string', enum: ['slow', 'fast'] } },
        size: {
          type: 'object',
          properties: { width: { type: 'number' }, height: { type: 'number' } },
          required: ['width'],
        },
        count: { type: 'number', default: 1 },
      },
      required: ['lines', 'size'],
    });
    expect(warnings).toEqual([]);
  });
});

describe.each([
  ['@nestjs/mapped-types', mapped, mapped],
  ['@nestjs/swagger', swagger, swagger],
  ['mapped-types over swagger', mapped, swagger],
  ['swagger over mapped-types', swagger, mapped],
] as [string, any, any][])('mapped types from %s', (_, outer, inner) => {
  class Address {
    @v.IsString() city!: string;
  }
  class User {
    @ApiProperty() @v.IsString() name!: string;
    @ApiProperty() @v.IsInt() age!: number;
    @ApiProperty() @v.IsDefined() @v.ValidateNested() @Type(() => Address) home!: Address;
  }
  class Paging {
    @v.IsInt() page: number = 1;
    @v.IsBoolean() exact!: boolean;
  }
  class Overriding extends outer.PartialType(inner.PickType(User, ['name', 'age'])) {
    @v.MinLength(1) name!: string;
  }
  const values: any = { name: 'a', age: 1, home: { city: 'b' }, page: 2, exact: true };

  it.each<[string, any]>([
    ['Partial of Omit', outer.PartialType(inner.OmitType(User, ['age']))],
    ['Omit of Partial', outer.OmitType(inner.PartialType(User), ['name'])],
    [
      'Pick of Intersection',
      outer.PickType(inner.IntersectionType(User, Paging), ['home', 'page']),
    ],
    ['Intersection with Partial', outer.IntersectionType(inner.PartialType(User), Paging)],
    ['a strict Partial', outer.PartialType(User, { skipNullProperties: false })],
    ['a subclass that overrides a field', Overriding],
  ])('publishes the fields and the required set that the pipe enforces for %s', async (_, type) => {
    const pipe = new ValidationPipe({ whitelist: true, transform: true });
    const run = (value: object) => pipe.transform(value, { type: 'body', metatype: type });
    const kept = Object.keys(JSON.parse(JSON.stringify(await run({ ...values }))));
    const needed = [];
    for (const key of kept) {
      const rest = Object.fromEntries(Object.entries(values).filter(([name]) => name !== key));
      if (await run(rest).then(() => false, Boolean)) needed.push(key);
    }

    const { schema, warnings } = await bodySignature(type, { pipes: [pipe] });
    expect(Object.keys(schema.properties).sort()).toEqual(kept.sort());
    expect((schema.required ?? []).toSorted()).toEqual(needed.sort());
    if (kept.includes('home')) expect(schema.properties.home.required).toEqual(['city']);
    expect(warnings).toEqual([]);
  });
});
