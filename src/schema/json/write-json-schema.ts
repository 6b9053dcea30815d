import type { McpJsonSchema } from '../../interfaces/schema.interface.js';
import { readTags } from '../combine-shapes.js';
import type { Field, ObjectShape, Shape } from '../shape.js';
import { describeForms } from './describe-forms.js';
import { admitsArrays } from './keywords.js';
import { writeKeywords, type Audience } from './write-keywords.js';

/** Just under the size at which a host is reported to drop a schema. */
export const MAX_SCHEMA_BYTES = 16_000;
const MAX_DEPTH = 12;
/** No schema within the size limit has more nodes, so an attempt that exceeds this can stop. */
const MAX_NODES = MAX_SCHEMA_BYTES / 6;

type Node = Record<string, unknown>;

export interface WrittenSchema {
  readonly schema: McpJsonSchema;
  /** The warnings of the shapes that were written. */
  readonly warnings: ReadonlySet<string>;
  /** How many levels of objects were written, if deeper ones were left out. */
  readonly cutAt?: number;
}

/**
 * Writes a shape as JSON Schema, with no `$ref`. A class that is reused at every level makes that
 * grow exponentially, so the deepest objects are left out until the schema fits the size limit. The
 * first `keptLevels` hold the tool's own arguments, and are always written.
 */
export function writeJsonSchema(shape: Shape, audience: Audience, keptLevels = 1): WrittenSchema {
  const attempt = (depth: number): WrittenSchema | undefined => {
    const writer = new SchemaWriter(audience, depth, MAX_NODES);
    const written = writer.run(shape);
    const fits = () => Buffer.byteLength(JSON.stringify(written.schema)) <= MAX_SCHEMA_BYTES;
    return writer.nodesLeft >= 0 && fits() ? written : undefined;
  };
  const whole = attempt(MAX_DEPTH);
  if (whole) return whole;

  let best = new SchemaWriter(audience, keptLevels, Infinity).run(shape);
  for (let depth = keptLevels + 1; depth < MAX_DEPTH; depth++) {
    const deeper = attempt(depth);
    if (!deeper) break;
    best = deeper;
  }
  return best;
}

class SchemaWriter {
  private readonly warnings = new Set<string>();
  /** The objects around the value that is being written, the outermost first. */
  private readonly ancestors: { object: ObjectShape; path: string }[] = [];
  private isCut = false;

  constructor(
    private readonly audience: Audience,
    private readonly maxDepth: number,
    public nodesLeft: number,
  ) {}

  run(shape: Shape): WrittenSchema {
    const schema = this.write(shape, '');
    return { schema, warnings: this.warnings, ...(this.isCut && { cutAt: this.maxDepth }) };
  }

  private write(shape: Shape, path: string, notes: string[] = []): Node {
    if (--this.nodesLeft < 0) return {};
    if (shape.warning) this.warnings.add(shape.warning);
    const { object, union } = shape;
    const reason = object && this.reasonToStop(object);
    const levelsLeft = reason ? 0 : this.maxDepth - this.ancestors.length;
    const forms = shape.types && this.audience === 'input' ? describeForms(shape, levelsLeft) : [];
    const node = writeKeywords(shape, this.audience, [
      ...notes,
      ...(reason ? [reason] : []),
      ...forms,
    ]);

    // Hosts refuse an array without `items`, and `items` on anything else.
    if (admitsArrays(node)) node.items = this.write(shape.items ?? {}, `${path}[]`);
    if (!object || reason || !node.type) return node;

    this.ancestors.push({ object, path });
    Object.assign(node, union ? this.writeUnion(union, path) : this.writeFields(object, path));
    this.ancestors.pop();
    return node;
  }

  private reasonToStop(object: ObjectShape): string | undefined {
    const same = this.ancestors.find((ancestor) => ancestor.object === object);
    if (same) {
      const other = same.path ? JSON.stringify(same.path) : 'the top-level object';
      return `Has the same fields as ${same === this.ancestors.at(-1) ? 'the object that holds it' : other}.`;
    }
    if (this.ancestors.length < this.maxDepth) return undefined;
    this.isCut = true;
    return 'Its fields are not listed here.';
  }

  private writeFields(object: ObjectShape, path: string): Node {
    const inside = (key: string): string => (path ? `${path}.${key}` : key);
    const { fields, rest, strict, warning } = object.content;
    if (warning) this.warnings.add(warning);
    const isOutput = this.audience === 'output';
    const named: [string, Field][] = isOutput
      ? fields.filter((field) => !field.hidden).map((field) => [field.name, field])
      : [...object.arguments];

    const properties = named.map(([name, field]) => {
      const notes = name === field.name ? [] : [`Stands for ${JSON.stringify(field.name)}.`];
      // A database row holds null for a field that is not set.
      const shape = isOutput && !field.required ? { ...field.shape, nullable: true } : field.shape;
      return [name, this.write(shape, inside(name), notes)];
    });
    // A route's result is not parsed by the schema, so a field with a default may be missing.
    const required = named
      .filter(
        ([, field]) => field.required && !(isOutput && field.shape.keywords?.default !== undefined),
      )
      .map(([name]) => name);
    const node: Node = { properties: Object.fromEntries(properties) };
    if (required.length > 0) node.required = required;
    if (rest?.type ?? (!isOutput && rest?.types))
      node.additionalProperties = this.write(rest, inside('*'));
    else if (rest) node.additionalProperties = true;
    else if (strict && !isOutput) node.additionalProperties = false;
    return node;
  }

  private writeUnion({ key, variants }: NonNullable<Shape['union']>, path: string): Node {
    const written = variants.map((variant) =>
      Object.assign(
        writeKeywords(variant, this.audience, []),
        variant.object && this.writeFields(variant.object, path),
      ),
    );
    // Without a `type` of their own, the variants let a nullable union's null through.
    if (this.audience === 'output') for (const variant of written) delete variant.type;
    if (this.audience !== 'check') return { anyOf: written };

    // With `anyOf`, Ajv would report errors for every variant. This checks only the tagged one.
    const holds = (tags: readonly unknown[]): Node => ({
      properties: { [key]: { enum: tags } },
      required: [key],
    });
    const tags = variants.map((variant) => readTags(variant, key));
    const branches = tags.map((own, index) => ({
      if: { not: { type: 'object', ...holds(own) } },
      else: written[index],
    }));
    return { ...holds(tags.flat()), allOf: branches };
  }
}
