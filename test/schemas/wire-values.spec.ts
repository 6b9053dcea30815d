import {
  ClassSerializerInterceptor,
  Controller,
  Post,
  SerializeOptions,
  UseInterceptors,
} from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { type } from 'arktype';
import { Transform, Type } from 'class-transformer';
import { IsInt, IsString } from 'class-validator';
import { Decimal } from 'decimal.js';
import { defineTool, McpTool } from 'nestjs-mcp-controllers';
import { Column } from 'typeorm';
import * as v from 'valibot';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { outputSignature } from './signatures.js';

/** Calls a route through the official client, which checks the result against the listed schema. */
async function callRoute(output: any, value: unknown, ...decorators: ClassDecorator[]) {
  @Controller()
  class Items {
    @Post() @McpTool({ name: 'run', output }) run() {
      return value;
    }
  }
  for (const decorate of decorators) decorate(Items);
  return call({ controllers: [Items] });
}

async function call(spec: object) {
  const client = await (await startApp(spec)).connect();
  await client.listTools();
  return client.callTool({ name: 'run' });
}

const callStandalone = (output: any, value: unknown) =>
  call({
    mcp: {
      tools: [defineTool({ name: 'run', description: 'Runs', output, execute: () => value })],
    },
  });

describe('a class as `output`', () => {
  it('requires only what a validator requires', async () => {
    class User {
      @ApiProperty() @IsInt() id!: number;
      @ApiProperty() photo?: string;
      @ApiProperty({
        type: 'object',
        properties: { a: { type: 'string' } },
        required: ['a'],
      } as any)
      extra?: object;
    }
    expect(resultOf(await callRoute(User, { id: 1, extra: {} }))).toEqual({ id: 1, extra: {} });
    expect(errorOf(await callRoute(User, { photo: 'a' })).message).toMatch(/output/);
  });

  it('describes a Decimal as its text', async () => {
    class Price {
      @ApiProperty() net!: Decimal;
      @ApiProperty({ type: Number }) gross!: Decimal;
      @ApiProperty({ type: [Decimal] }) @Type(() => Decimal) steps!: Decimal[];
    }
    const one = new Decimal('1.10');
    const result = await callRoute(Price, { net: one, gross: one, steps: [one] });
    expect(resultOf(result)).toEqual({ net: '1.1', gross: '1.1', steps: ['1.1'] });
    const { result: schema, warnings } = await outputSignature(Price);
    expect(schema.properties.net).toEqual({ type: ['string', 'null'] });
    expect(warnings).toEqual([]);
  });

  it('leaves the type of a transformed Decimal to its decorators', async () => {
    class Price {
      @ApiProperty() @Transform(({ value }) => value.toNumber()) net!: Decimal;
      @ApiProperty({ type: Number }) @Transform(({ value }) => value.toNumber()) gross!: Decimal;
    }
    const { result, warnings } = await outputSignature(Price);
    expect(result.properties).toEqual({ net: {}, gross: { type: ['number', 'null'] } });
    expect(warnings).toEqual([]);
  });

  it('promises a type only where the transform keeps it', async () => {
    class Order {
      @ApiProperty() @Transform(({ value }) => value.getTime()) placed: Date = new Date(5);
      @ApiProperty() @Transform(({ value }) => value.toISOString().slice(0, 10)) due: Date =
        new Date(0);
      @ApiProperty() @Transform(({ value }) => value.toFixed(2)) total: number = 3;
      @IsInt() @Transform(({ value }) => value / 100) cents: number = 150;
      @ApiProperty({ enum: [0, 1] })
      @Transform(({ value }) => ['open', 'paid'][value])
      state: number = 1;
      @ApiProperty() @Transform(({ value }) => value.trim()) note: string = ' a ';
      @ApiProperty() @Transform(({ value }) => new Date(value)) seen: Date = new Date(0);
      @ApiProperty() @Transform(({ obj }) => obj.note.length) length: number = 0;
    }
    const result = await callRoute(Order, new Order(), UseInterceptors(ClassSerializerInterceptor));
    expect(resultOf(result)).toMatchObject({
      placed: 5,
      due: '1970-01-01',
      total: '3.00',
      cents: 1.5,
      state: 'paid',
    });
    expect((await outputSignature(Order)).result.properties).toMatchObject({
      note: { type: ['string', 'null'] },
      seen: { format: 'date-time' },
      length: { type: ['number', 'null'] },
    });
  });

  it('admits a bigint as text or as a number', async () => {
    class Row {
      @ApiProperty() id!: bigint;
      @ApiProperty() @Transform(({ value }) => String(value)) other!: bigint;
    }
    const { checkOutput } = await outputSignature(Row);
    expect(await checkOutput!({ id: '9007199254740993', other: '1' })).toBeUndefined();
    expect(await checkOutput!({ id: 1, other: 1 })).toBeUndefined();
    expect(await checkOutput!({ id: true })).toMatch(/^\/result\/id must be/);
  });

  it("admits the text that a driver gives for TypeORM's decimal and date columns", async () => {
    class Invoice {
      @ApiProperty() @Column('decimal') total!: number;
      @ApiProperty() @Column('date') due!: Date;
      @ApiProperty() @Column('int') lines!: number;
    }
    const { checkOutput } = await outputSignature(Invoice);
    expect(await checkOutput!({ total: '9.90', due: '2026-01-31', lines: 1 })).toBeUndefined();
    expect(await checkOutput!({ lines: '1' })).toMatch(/^\/result\/lines must be/);
  });

  it('leaves out what @SerializeOptions({ excludePrefixes }) removes', async () => {
    class Note {
      @IsString() _rev = 'a';
      @IsString() text = 'b';
    }
    const serializing = [
      UseInterceptors(ClassSerializerInterceptor),
      SerializeOptions({ excludePrefixes: ['_'] }),
    ];
    expect(resultOf(await callRoute(Note, new Note(), ...serializing))).toEqual({ text: 'b' });
  });
});

describe('a schema as `output`', () => {
  const cents = z.codec(z.string(), z.int(), { decode: Number, encode: String });
  const epoch = z.codec(z.int(), z.date(), {
    decode: (ms) => new Date(ms),
    encode: (date) => date.getTime(),
  });
  const output = z.object({ cents, at: epoch });
  const decoded = { cents: 5, at: new Date(0).toISOString() };

  it("admits either side of a codec in a route's result, and nothing else", async () => {
    expect(resultOf(await callRoute(output, { cents: 5, at: new Date(0) }))).toEqual(decoded);
    expect(resultOf(await callRoute(output, { cents: '5', at: 0 }))).toEqual({ cents: '5', at: 0 });
    expect(errorOf(await callRoute(output, { cents: true, at: 0 })).message).toMatch(/output/);
  });

  it('takes either side of a codec from a standalone handler', async () => {
    expect(resultOf(await callStandalone(output, { cents: 5, at: new Date(0) }))).toEqual(decoded);
    expect(resultOf(await callStandalone(output, { cents: '5', at: 0 }))).toEqual(decoded);
  });

  it.each<[string, unknown]>([
    ['Zod', z.object({ id: z.bigint() })],
    ['Zod 3', z3.object({ id: z3.bigint() })],
    ['Valibot', v.object({ id: v.bigint() })],
    ['ArkType', type({ id: 'bigint' })],
  ])("sends a standalone handler's bigint as text, with %s", async (_, schema) => {
    expect(resultOf(await callStandalone(schema, { id: 9007199254740993n }))).toEqual({
      id: '9007199254740993',
    });
  });
});
