import { SerializeOptions } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { type } from 'arktype';
import { Exclude, Expose, Transform } from 'class-transformer';
import { IsDate, IsInt, IsOptional, IsString } from 'class-validator';
import * as v from 'valibot';
import { z } from 'zod';
import { outputSignature, signatureOf } from './signatures.js';

class IssueDto {
  @IsInt() id!: number;
  @IsOptional() @IsString() note?: string;
  @IsDate() createdAt!: Date;
}
const Issue = z.object({ id: z.int(), note: z.string().optional(), createdAt: z.date() });
const row = { id: 1, note: null, createdAt: '2026-01-31T10:00:00.000Z', extraColumn: true };

describe('output', () => {
  it.each<[string, unknown]>([
    ['a DTO class', IssueDto],
    ['Zod', Issue],
    [
      'Valibot',
      v.strictObject({ id: v.number(), note: v.optional(v.string()), createdAt: v.date() }),
    ],
    ['ArkType', type({ id: 'number', 'note?': 'string', createdAt: 'Date' })],
  ])('from %s admits an extra column, a null and a date, and no wrong type', async (_, output) => {
    const { checkOutput, warnings } = await outputSignature(output);
    expect(await checkOutput!(row)).toBeUndefined();
    expect(await checkOutput!({ ...row, id: 'one' })).toMatch(/^\/result\/id must be/);
    expect(await checkOutput!({ ...row, id: null })).toMatch(/^\/result\/id must be/);
    expect(await checkOutput!({ id: 1 })).toContain('createdAt');
    expect(warnings).toEqual([]);
  });

  it('takes [Dto] for a list', async () => {
    const { checkOutput } = await outputSignature([IssueDto]);
    expect(await checkOutput!([row])).toBeUndefined();
    expect(await checkOutput!(row)).toBe('/result must be array');
  });

  it('promises no object where a transform may send something else', async () => {
    class Ticket {
      @ApiProperty() @Transform(({ value }) => value.id) issue!: IssueDto;
      @ApiProperty() @Transform(({ value }) => value, { toClassOnly: true }) parent!: IssueDto;
    }
    const { checkOutput, warnings } = await outputSignature(Ticket);
    expect(await checkOutput!({ issue: 1, parent: row })).toBeUndefined();
    expect(await checkOutput!({ issue: 1, parent: 1 })).toMatch(/^\/result\/parent must be/);
    expect(warnings).toEqual([]);
  });

  it('describes the value after serialization', async () => {
    class User {
      @Expose({ name: 'full name' }) @IsString() name!: string;
      @Exclude({ toPlainOnly: true }) @IsString() password!: string;
      @ApiProperty({ writeOnly: true }) pin!: string;
      @Expose({ groups: ['admin'] }) @IsString() email!: string;
    }
    const { result } = await outputSignature(User);
    expect(Object.keys(result.properties)).toEqual(['full name', 'email']);
    expect(result.required).toEqual(['full name']);
  });

  it('admits null in a nullable enum and a nullable union', async () => {
    const tagged = z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('a'), n: z.number() }),
      z.object({ kind: z.literal('b') }),
    ]);
    const output = z.object({ state: z.enum(['open']).nullable(), event: tagged.nullable() });
    const { checkOutput } = await outputSignature(output);
    expect(await checkOutput!({ state: null, event: null })).toBeUndefined();
    expect(await checkOutput!({ state: 'open', event: { kind: 'a' } })).toContain("'n'");
  });

  it('does not ask a route for a field that only the schema would have filled in', async () => {
    class Items {
      run() {}
    }
    const output = z.object({ size: z.number().default(1) });
    expect(await (await signatureOf(Items, { output })).checkOutput!({})).toBeUndefined();
  });

  it('picks up @SerializeOptions({ schema }), for one value or for each of a list', async () => {
    class Items {
      @SerializeOptions({ schema: Issue })
      async run() {}
    }
    const { checkOutput } = await signatureOf(Items);
    for (const value of [row, [row], [], null]) expect(await checkOutput!(value)).toBeUndefined();
    for (const value of [{}, [{}]]) expect(await checkOutput!(value)).toContain("'id'");
    expect((await signatureOf(Items, { output: z.string() })).result).toEqual({ type: 'string' });
  });
});
