import { ANNOTATIONS } from '../json/keywords.js';
import { addEnumNames, COERCED } from '../json/read-json-schema.js';
import { isPortablePattern } from '../pattern.js';
import type { Converter } from './converter.interface.js';

/** The part of Zod 4's documented `_zod` internals that is read here. */
interface ZodNode {
  readonly '~standard': { readonly jsonSchema?: { input(options: object): object } };
  readonly _zod: {
    readonly optin?: string;
    /** `z.instanceof()` is a `z.custom()` that has a `Class` here. */
    readonly bag: { readonly Class?: unknown };
    readonly version: { readonly major: number; readonly minor: number; readonly patch: number };
    readonly def: {
      readonly type: string;
      readonly coerce?: boolean;
      readonly in?: ZodNode;
      readonly out?: ZodNode;
      /** Only a codec has this. */
      readonly reverseTransform?: unknown;
      readonly innerType?: ZodNode;
      readonly shape?: Readonly<Record<string, ZodNode>>;
      readonly options?: readonly ZodNode[];
      readonly entries?: object;
      readonly pattern?: RegExp;
      readonly checks?: readonly ZodNode[];
    };
  };
}

interface Visit {
  readonly zodSchema: ZodNode;
  readonly jsonSchema: Record<string, unknown>;
}

const NOT_JSON = new Set(['bigint', 'date', 'function', 'map', 'nan', 'set', 'symbol']);

/** A plain `z.custom()` may accept any JSON value, so it is published with no type. */
const isNotJson = ({ _zod: { def, bag } }: ZodNode): boolean =>
  def.type === 'custom' ? Boolean(bag.Class) : NOT_JSON.has(def.type) && !def.coerce;

const unwrap = (node: ZodNode): ZodNode =>
  node._zod.def.innerType ? unwrap(node._zod.def.innerType) : node;

export const zodConverter: Converter = {
  isOptional: (schema) => (schema as Partial<ZodNode>)._zod?.optin !== undefined,

  convert(schema, reading, standard) {
    refuseUnconvertible(schema as ZodNode);
    const unreachable = new Set<ZodNode>();
    // Those that a call never has to send, or that `z.preprocess()` makes from JSON.
    const avoidable = new Set<ZodNode | undefined>();
    const override = ({ zodSchema, jsonSchema }: Visit): void => {
      const { def } = zodSchema._zod;
      if (def.type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
      if (def.type === 'bigint' && def.coerce) jsonSchema.type = 'string';
      if (def.type === 'boolean' && def.coerce) jsonSchema[COERCED] = true;
      if (def.entries) addEnumNames(jsonSchema, def.entries);
      if (isNotJson(zodSchema)) unreachable.add(zodSchema);
      if (def.in?._zod.def.type === 'transform') {
        avoidable.add(def.out && unwrap(def.out));
        jsonSchema[COERCED] = false;
      }
      if (reading === 'input')
        for (const node of leaveOutUnsendable(zodSchema, jsonSchema)) avoidable.add(node);
      describeFlaggedPatterns(zodSchema, jsonSchema);
      if (def.reverseTransform && reading === 'unparsed') admitEncoded(def.in, jsonSchema);
    };
    const converted = standard({ unrepresentable: 'any', override });

    const blocker = [...unreachable].find((node) => !avoidable.has(node));
    if (blocker && reading === 'input') {
      throw new Error(`JSON cannot hold a value of the type ${blocker._zod.def.type}`);
    }
    return converted;
  },
};

/**
 * Removes the optional fields and the members of a union that JSON cannot hold, such as
 * `z.date().optional()`, and gives them. The route works without them.
 */
function leaveOutUnsendable({ _zod: { def } }: ZodNode, jsonSchema: Record<string, unknown>) {
  const { properties, anyOf } = jsonSchema as {
    properties?: Visit['jsonSchema'];
    anyOf?: unknown[];
  };
  const members = def.options?.map(unwrap) ?? [];
  if (anyOf?.length === members.length && !members.every(isNotJson)) {
    jsonSchema.anyOf = anyOf.filter((_, at) => !isNotJson(members[at]!));
    return members.filter(isNotJson);
  }
  const fields = Object.entries(def.shape ?? {}).filter(
    ([, field]) => field._zod.optin !== undefined && isNotJson(unwrap(field)),
  );
  for (const [name] of fields) delete properties?.[name];
  return fields.map(([, field]) => unwrap(field));
}

function refuseUnconvertible(schema: ZodNode): void {
  if (schema['~standard'].jsonSchema) return;
  const { major, minor, patch } = schema._zod.version;
  throw new Error(
    `it is from Zod ${major}.${minor}.${patch}, and only Zod 4.2 and later, imported from "zod" and ` +
      'not "zod/mini", write JSON Schema: npm install zod@4',
  );
}

/** Allows both sides of a codec, because a route may send the decoded or the encoded value. */
function admitEncoded(encoded: ZodNode | undefined, jsonSchema: Record<string, unknown>): void {
  const options = { target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } };
  const anyOf = [{ ...jsonSchema }, encoded?.['~standard'].jsonSchema?.input(options) ?? {}];
  for (const key of Object.keys(jsonSchema)) if (!ANNOTATIONS.includes(key)) delete jsonSchema[key];
  jsonSchema.anyOf = anyOf;
}

/** Zod writes a pattern without its flags, which would refuse values that the schema accepts. */
function describeFlaggedPatterns(node: ZodNode, jsonSchema: Record<string, unknown>): void {
  for (const check of node._zod.def.checks ?? []) {
    const { pattern } = check._zod.def;
    if (!pattern?.flags || isPortablePattern(pattern.source, pattern.flags)) continue;
    delete jsonSchema.pattern;
    delete jsonSchema.allOf;
    const note = `Must match ${String(pattern)}.`;
    const before = typeof jsonSchema.description === 'string' ? jsonSchema.description : '';
    if (!before.includes(note)) jsonSchema.description = `${before} ${note}`.trim();
  }
}
