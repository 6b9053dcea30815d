import * as nest from '@nestjs/common';
import { applyDecorators, Body, Query, ValidationPipe } from '@nestjs/common';
import { ApiBody, ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { Expose, Type } from 'class-transformer';
import * as v from 'class-validator';
import { nestMajor } from '../support/adapters.js';
import { bodySignature, signatureOf } from './signatures.js';

/** What the pipe hands on, or `undefined` if it refuses the body. */
const passed = (pipe: ValidationPipe, metatype: any, body: object) =>
  pipe.transform(body, { type: 'body', metatype }).catch(() => undefined);

describe('a class that the pipe never validates', () => {
  class Address {
    @ApiPropertyOptional() @v.IsString() city?: string;
    @ApiProperty() @v.IsString() country!: string;
  }
  class NoValidateNested {
    @v.IsObject() @Type(() => Address) home!: Address;
  }
  class NoType {
    @v.ValidateNested() home!: Address;
  }
  class Validated {
    @v.ValidateNested() @Type(() => Address) home!: Address;
  }
  const implicit = { transformOptions: { enableImplicitConversion: true } };

  it.each<[string, any, object, string[]]>([
    ['without @ValidateNested()', NoValidateNested, {}, ['country']],
    ['without @Type()', NoType, {}, ['country']],
    ['with both', Validated, {}, ['city', 'country']],
    ['with implicit conversion for @Type()', NoType, implicit, ['city', 'country']],
  ])(
    '%s, requires an @ApiPropertyOptional() field only if the pipe does',
    async (_, type, options, required) => {
      const pipe = new ValidationPipe(options);
      const { properties } = await bodySignature(type, { pipes: [pipe] });
      expect(properties.home.required).toEqual(required);
      expect(!(await passed(pipe, type, { home: { country: 'DE' } }))).toBe(
        required.includes('city'),
      );
    },
  );

  it('is not validated further down either', async () => {
    class Outer {
      @v.IsObject() @Type(() => Validated) inner!: Validated;
    }
    const { inner } = (await bodySignature(Outer)).properties;
    expect(inner.properties.home.required).toEqual(['country']);
  });

  it('is also one that only @ApiBody() names', async () => {
    class Items {
      @ApiBody({ type: Address }) run(@Body() _body: any) {}
    }
    expect((await signatureOf(Items)).schema.required).toEqual(['country']);
  });

  it('gets a warning where `whitelist` empties it', async () => {
    const pipe = new ValidationPipe({ whitelist: true });
    expect(await passed(pipe, NoType, { home: { country: 'DE' } })).toEqual({ home: {} });
    expect((await bodySignature(NoType, { pipes: [pipe] })).warnings).toEqual([
      expect.stringMatching(/NoType.home has @ValidateNested\(\) but no @Type\(\)/),
    ]);
  });
});

describe('@ValidateIf()', () => {
  it('says on which arguments a field depends', async () => {
    class Payment {
      @Expose({ name: 'pay_by' }) @v.IsString() method!: string;
      @v.IsOptional() @v.IsBoolean() abroad?: boolean;
      @v.ValidateIf((o) => o.method === 'card') @v.IsString() card?: string;
      @v.ValidateIf((o) => o.abroad && o.method) @v.IsString() bic?: string;
      @v.ValidateIf((o) => o.method.startsWith('b')) @v.IsString() iban?: string;
      @v.ValidateIf((o) => Object.keys(o).length > 2) @v.IsString() reason?: string;
      @v.ValidateIf((o) => o.abroad) @v.IsOptional() @v.IsString() note?: string;
      @v.ValidateIf((o) => o.abroad) @v.IsString() currency: string = 'EUR';
      @v.IsString({ validateIf: (o) => o.abroad }) country?: string;
    }
    const { schema, properties } = await bodySignature(Payment);
    expect(schema.required).toEqual(['pay_by']);
    expect(properties.card.description).toBe('May be required, depending on "pay_by".');
    expect(properties.bic.description).toBe('May be required, depending on "abroad" and "pay_by".');
    expect(properties.iban.description).toBe('May be required, depending on "pay_by".');
    expect(properties.country.description).toBe('May be required, depending on "abroad".');
    expect(properties.reason.description).toBe('May be required.');
    expect(properties.note).toEqual({ type: 'string' });
    expect(properties.currency).toEqual({ type: 'string', default: 'EUR' });
  });

  const whenSent = () => v.ValidateIf((_, value) => value !== undefined);
  const notNull = () =>
    v.ValidateBy({ name: 'isNotNull', validator: { validate: (value) => value !== null } });

  it.each<[string, PropertyDecorator[]]>([
    ['a condition on the value', [whenSent()]],
    ['a condition on its own key', [v.ValidateIf((o) => 'name' in o && o.name !== undefined)]],
    ['@NotEquals(null)', [whenSent(), v.NotEquals(null)]],
    ['@IsNotIn([null])', [whenSent(), v.IsNotIn([null])]],
    ['a validator of its own', [whenSent(), notNull()]],
  ])("adds no words for an app's own IsOptional, made of %s", async (_, parts) => {
    class Dto {
      @(applyDecorators(...parts) as PropertyDecorator) @v.IsString() name?: string;
    }
    expect((await bodySignature(Dto)).schema).toEqual({
      type: 'object',
      properties: { name: { type: 'string' } },
    });
  });

  it("requires a field with an app's own IsNullable, and offers null", async () => {
    class Dto {
      @v.ValidateIf((_, value) => value !== null) @v.IsString() name!: string | null;
    }
    expect(await passed(new ValidationPipe(), Dto, {})).toBeUndefined();
    const { schema, properties, bind } = await bodySignature(Dto);
    expect(schema.required).toEqual(['name']);
    expect(properties.name.description).toBe('Send null to clear it.');
    expect((await bind({ name: null })).body).toEqual({ name: null });
  });
});

describe('keys that class-transformer removes', () => {
  class Inner {
    @v.IsOptional() @v.IsString() _rev?: string;
    @v.IsOptional() @v.IsString() text?: string;
  }
  class Dto extends Inner {
    @v.IsOptional() @Type(() => Inner) inner?: Inner;
    @Expose({ since: 2 }) @v.IsOptional() @v.IsString() newer?: string;
  }
  const transformOptions = { excludePrefixes: ['_'], version: 1 };

  it.each([{ transform: true }, { whitelist: true }, {}])(
    'are published only if the handler gets them, with %j',
    async (options) => {
      const pipe = new ValidationPipe({ ...options, transformOptions });
      const inner = { _rev: 'a', text: 'b' };
      const kept = JSON.parse(
        JSON.stringify(await passed(pipe, Dto, { ...inner, inner, newer: 'c' })),
      );
      const { properties } = await bodySignature(Dto, { pipes: [pipe] });
      expect(Object.keys(properties).sort()).toEqual(Object.keys(kept).sort());
      expect(Object.keys(properties.inner.properties)).toEqual(Object.keys(kept.inner));
    },
  );
});

// Nest 10 has no such pipe.
(nestMajor < 11 ? it.skip : it).each([{}, { optional: true }])(
  'ParseDatePipe with a default and %j is required if the pipe refuses a missing date',
  async (options) => {
    const pipe = new nest.ParseDatePipe({ ...options, default: () => new Date() });
    class Items {
      run(@Query('since', pipe) _since: Date) {}
    }
    const isRefused = await (async () => pipe.transform(undefined as any))().then(
      () => false,
      Boolean,
    );
    expect((await signatureOf(Items, { method: 'GET' })).schema.required).toEqual(
      isRefused ? ['since'] : undefined,
    );
  },
);
