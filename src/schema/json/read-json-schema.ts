import { isRecord } from '../../common/objects.js';
import { discriminated, intersect, overlay, unite } from '../combine-shapes.js';
import { matching } from '../pattern.js';
import {
  ObjectShape,
  oneOfEnum,
  oneOfValues,
  type Field,
  type JsonType,
  type ObjectContent,
  type Shape,
} from '../shape.js';
import { ANNOTATIONS, KEYWORDS, STANDARD_FORMATS } from './keywords.js';

type Node = Readonly<Record<string, unknown>>;

/**
 * Reads a node's non-standard parts, such as Swagger's `type: Dto`. Standard keywords override
 * them.
 */
export type NodeReader = (node: Node, read: (node: unknown) => Shape) => Shape | undefined;

/** The keyword with which a converter sets a shape's `isCoerced`. */
export const COERCED = 'x-coerced';

const COPIED = [...new Set([...Object.values(KEYWORDS).flat(), ...ANNOTATIONS, 'default'])];

interface Options {
  readonly dialect?: NodeReader;
  /** Whether validation removes the keys that an object's schema does not list. */
  readonly strips?: boolean;
  /** `required` is ignored. */
  readonly requiresNothing?: boolean;
}

/** The shape of a JSON Schema of any draft, or of OpenAPI's variant. It may allow more, never less. */
export function readJsonSchema(root: unknown, options: Options = {}): Shape {
  const seen = new Map<Node, Shape>();

  function read(node: unknown): Shape {
    if (!isRecord(node)) return {};
    const known = seen.get(node);
    if (known) return known;
    // A placeholder. Fields are read lazily, so only a cycle with no object in it ever reads this.
    seen.set(node, {});
    const parts = asList(node.allOf).map(read);
    if (node.$ref) parts.push(read(resolve(node)));
    if (node.anyOf ?? node.oneOf) parts.push(readUnion(asList(node.anyOf ?? node.oneOf)));
    const own = overlay(options.dialect?.(node, read) ?? {}, readOwn(node, read, options));
    const shape = [...parts, own].reduce(intersect);
    seen.set(node, shape);
    return shape;
  }

  function resolve(node: unknown): unknown {
    if (!isRecord(node) || typeof node.$ref !== 'string') return node;
    const [start, ...steps] = node.$ref.split('/');
    return steps
      .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
      .reduce(
        (at, step) => (isRecord(at) && Object.hasOwn(at, step) ? at[step] : undefined),
        start === '#' ? root : undefined,
      );
  }

  function readUnion(members: unknown[]): Shape {
    const real = members.filter((member) => !isOnlyNull(member) && !isNever(member));
    const key = findDiscriminator(real.map(resolve));
    const shape = key ? discriminated(key, real.map(read)) : unite(real.map(read));
    return members.some(isOnlyNull) ? { ...shape, nullable: true } : shape;
  }

  return read(root);
}

function readOwn(node: Node, read: (node: unknown) => Shape, options: Options): Shape {
  const declared = [node.type].flat();
  const types = declared.filter(isJsonType);
  const values = 'const' in node ? [node.const] : asList(node.enum);
  const hasFields = node.properties ?? node.additionalProperties ?? node.patternProperties;
  const tuple = asList(node.prefixItems ?? node.items);
  const items = [...tuple, node.items].filter(isRecord).map(read);
  const type = hasFields ? 'object' : items.length > 0 ? 'array' : undefined;
  const isNullable = node.nullable === true || declared.includes('null') || values.includes(null);

  const shape: Shape = {
    ...(types.length > 1 ? { types } : { type: types[0] ?? type }),
    ...oneOfValues(values),
    labels: readEnumNames(node),
    keywords: readKeywords(node),
    description: typeof node.description === 'string' ? node.description : undefined,
    nullable: isNullable || undefined,
    isCoerced: node[COERCED] as boolean | undefined,
    ...(items.length > 0 && { items: unite(items) }),
    ...(tuple.length > 0 && { notes: [describeTuple(tuple.map(read))] }),
    ...(hasFields !== undefined && {
      object: new ObjectShape(() => readContent(node, read, options)),
    }),
  };
  // Libraries add a long pattern to a standard format, which tells a model nothing more.
  const hasPattern = typeof node.pattern === 'string' && !STANDARD_FORMATS.has(node.format);
  return hasPattern ? overlay(shape, matching(node.pattern as string)) : shape;
}

/** OpenAPI's two conventions for the names of an enum's members, in the order of `enum`. */
function readEnumNames(node: Node): Shape['labels'] {
  const names = asList(node['x-enumNames'] ?? node['x-enum-varnames']);
  if (names.length === 0 || names.length !== asList(node.enum).length) return undefined;
  return new Map(asList(node.enum).map((value, at) => [value, String(names[at])]));
}

/** Records what a TypeScript enum calls the values of a node, for `readJsonSchema`. */
export function addEnumNames(node: Record<string, unknown>, members: object): void {
  const { labels } = oneOfEnum(members);
  node['x-enumNames'] = asList(node.enum).map((value) => labels?.get(value) ?? value);
}

function readKeywords(node: Node): Record<string, unknown> {
  const keywords: Record<string, unknown> = {};
  for (const key of COPIED) {
    if (node[key] !== undefined && key !== 'pattern') keywords[key] = node[key];
  }
  // OpenAPI 3.0 marks a bound as exclusive with a flag.
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (node[flag] === true) Object.assign(keywords, { [flag]: node[bound], [bound]: undefined });
    if (node[flag] === false) delete keywords[flag];
  }
  const examples = node.example === undefined ? node.examples : [node.example];
  if (Array.isArray(examples)) keywords.examples = examples;
  return keywords;
}

function readContent(
  node: Node,
  read: (node: unknown) => Shape,
  { strips = false, requiresNothing }: Options,
): ObjectContent {
  const required = asList(node.required);
  const fields = Object.entries(isRecord(node.properties) ? node.properties : {})
    .filter(([, property]) => property !== false)
    .map(([name, property]): Field => ({
      name,
      shape: read(property),
      required:
        !requiresNothing &&
        (required.includes(name) || (isRecord(property) && property.required === true)),
    }));
  if (node.patternProperties) return { fields, rest: {} };
  const { additionalProperties: rest } = node;
  if (rest) return { fields, rest: read(rest) };
  return { fields, strict: rest === false, strips: strips && rest === undefined };
}

/** Finds a union's discriminator: a required key that has a different string in each member. */
function findDiscriminator(members: unknown[]): string | undefined {
  const tagsIn = (member: unknown, key: string): unknown[] => {
    const property = isRecord(member) && isRecord(member.properties) && member.properties[key];
    if (!isRecord(property)) return [];
    return 'const' in property ? [property.const] : asList(property.enum);
  };
  const [first] = members;
  return asList(isRecord(first) && first.required)
    .map(String)
    .find((key) => {
      const tags = members.map((member) => tagsIn(member, key));
      const all = tags.flat();
      const areDistinctNames =
        new Set(all.filter((tag) => typeof tag === 'string')).size === all.length;
      return areDistinctNames && tags.every((own) => own.length > 0);
    });
}

export function describeTuple(items: Shape[]): string {
  return `In order: ${items.map((item) => item.type ?? 'any value').join(', ')}.`;
}

function isOnlyNull(node: unknown): boolean {
  return isRecord(node) && (node.type === 'null' || node.const === null);
}

function isNever(node: unknown): boolean {
  return isRecord(node) && isRecord(node.not) && Object.keys(node.not).length === 0;
}

function isJsonType(type: unknown): type is JsonType {
  return typeof type === 'string' && Object.hasOwn(KEYWORDS, type);
}

function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
