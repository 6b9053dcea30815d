import { Type } from 'class-transformer';
import { IsOptional, IsString, ValidateNested } from 'class-validator';
import { buildSignature } from '../../src/arguments/signature/build-signature.js';
import { createSignatureCache } from '../../src/arguments/signature/signature-context.js';
import { MAX_SCHEMA_BYTES } from '../../src/schema/json/write-json-schema.js';
import { ajv, bodySignature, outputSignature } from './signatures.js';

function link(owner: any, property: string, target: () => any) {
  for (const decorate of [IsOptional(), ValidateNested(), Type(target)]) {
    decorate(owner.prototype, property);
  }
}

describe('graphs of DTOs', () => {
  it('ends a class that holds itself in a described object', async () => {
    class Category {
      @IsString() name!: string;
      @ValidateNested({ each: true }) @Type(() => Category) children?: Category[];
    }
    const { properties, warnings } = await bodySignature(Category);
    expect(properties.children.items.properties.children.items).toEqual({
      type: 'object',
      description: 'Has the same fields as the object that holds it.',
    });
    expect(warnings).toEqual([]);
  });

  it('ends an A-B-A cycle, and expands one class in each of two sibling fields', async () => {
    class A {
      @IsString() name!: string;
    }
    class B {}
    link(A, 'left', () => B);
    link(A, 'right', () => B);
    link(B, 'a', () => A);
    const { properties } = await bodySignature(A);
    expect(properties.left.properties.a.required).toEqual(['name']);
    expect(properties.right.properties.a.required).toEqual(['name']);
    expect(properties.left.properties.a.properties.left).not.toHaveProperty('properties');
  });

  it('names the object that a cycle through two classes returns to', async () => {
    class Media {}
    class User {}
    link(Media, 'owner', () => User);
    link(User, 'avatar', () => Media);
    class Post {}
    link(Post, 'cover', () => Media);

    const { cover } = (await bodySignature(Post)).properties;
    expect(cover.properties.owner.properties.avatar.description).toBe(
      'Has the same fields as "cover".',
    );
    const { result } = await outputSignature([Media]);
    expect(result.items.properties.owner.properties.avatar.description).toBe(
      'Has the same fields as "result[]".',
    );
  });

  it('keeps 200 classes with cycles and heavy reuse within the cap, reading each once', async () => {
    let lookups = 0;
    const classes = Array.from({ length: 200 }, () => class {});
    const steps = [1, 2, 3, 50, 199];
    classes.forEach((owner, index) => {
      IsString()(owner.prototype, 'name');
      for (const step of steps)
        link(owner, `to${step}`, () => (lookups++, classes[(index + step) % 200]));
    });

    const cache = createSignatureCache();
    for (const dto of classes.slice(0, 10)) {
      const source = { options: { input: dto, output: dto }, globalPipes: [] };
      const { inputSchema, outputSchema, warnings } = await buildSignature(source, cache);
      for (const schema of [inputSchema, outputSchema]) {
        expect(JSON.stringify(schema).length).toBeLessThanOrEqual(MAX_SCHEMA_BYTES);
        expect(JSON.stringify(schema).length).toBeGreaterThan(MAX_SCHEMA_BYTES / steps.length);
      }
      expect(warnings).toContainEqual(expect.stringMatching(/input schema lists only \d levels/));
      expect(ajv.validate(inputSchema, { name: 'a', to1: { name: 1 } })).toBe(false);
    }
    // Once for arguments and once for results.
    expect(lookups).toBeLessThanOrEqual(2 * classes.length * steps.length);
  });

  it('warns of a property once, however many tools use its class', async () => {
    class Dto {
      @IsOptional() anything?: unknown;
    }
    const cache = createSignatureCache();
    const build = () => buildSignature({ options: { input: Dto }, globalPipes: [] }, cache);
    expect((await build()).warnings).toEqual([expect.stringContaining('Dto.anything')]);
    expect((await build()).warnings).toEqual([]);
  });
});
