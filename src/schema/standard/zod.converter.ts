import { ANNOTATIONS } from '../json/keywords.js';
import { isPortablePattern } from '../pattern.js';
import type { Converter } from './converter.interface.js';

/** The part of Zod 4's documented `_zod` internals that is read here. */
interface ZodNode {
  readonly '~standard': { readonly jsonSchema?: { input(options: object): object } };
  readonly _zod: {
    readonly optin?: string;
    readonly version: { readonly major: number; readonly minor: number; readonly patch: number };
    readonly def: {
      readonly type: string;
      readonly coerce?: boolean;
      readonly in?: ZodNode;
      readonly out?: ZodNode;
      /** Only a codec has this. */
      readonly reverseTransform?: unknown;
      readonly pattern?: RegExp;
      readonly checks?: readonly ZodNode[];
    };
  };
}

interface Visit {
  readonly zodSchema: ZodNode;
  readonly jsonSchema: Record<string, unknown>;
}

const NOT_JSON = new Set(['bigint', 'custom', 'date', 'function', 'map', 'nan', 'set', 'symbol']);

export const zodConverter: Converter = {
  isOptional: (schema) => (schema as Partial<ZodNode>)._zod?.optin !== undefined,

  convert(schema, reading, standard) {
    refuseUnconvertible(schema as ZodNode);
    const unreachable = new Set<ZodNode>();
    const preprocessed = new Set<ZodNode | undefined>();
    const override = ({ zodSchema, jsonSchema }: Visit): void => {
      const { def } = zodSchema._zod;
      if (def.type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
      if (def.type === 'bigint' && def.coerce) jsonSchema.type = 'string';
      if (NOT_JSON.has(def.type) && !def.coerce) unreachable.add(zodSchema);
      if (def.in?._zod.def.type === 'transform') preprocessed.add(def.out);
      describeFlaggedPatterns(zodSchema, jsonSchema);
      if (def.reverseTransform && reading === 'unparsed') admitEncoded(def.in, jsonSchema);
    };
    const converted = standard({ unrepresentable: 'any', override });

    const blocker = [...unreachable].find((node) => !preprocessed.has(node));
    if (blocker && reading === 'input') {
      throw new Error(`JSON cannot hold a value of the type ${blocker._zod.def.type}`);
    }
    return converted;
  },
};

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
