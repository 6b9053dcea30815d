/** One rule of a Zod 3 string or number, such as `.min(1)`. */
export interface Zod3Check {
  readonly kind: string;
  readonly value?: number | string;
  readonly inclusive?: boolean;
  readonly regex?: RegExp;
  readonly version?: string;
  readonly offset?: boolean;
  readonly local?: boolean;
}

type Limit = { readonly value: number } | null;

/** A Zod 3 schema's `_def`. Which members it has depends on `typeName`. */
export interface Zod3Definition {
  readonly typeName: string;
  readonly description?: string;
  readonly coerce?: boolean;
  readonly checks: readonly Zod3Check[];
  readonly value: unknown;
  readonly values: object;
  readonly innerType?: Zod3Schema;
  readonly schema: Zod3Schema;
  readonly type: Zod3Schema;
  readonly effect?: { readonly type: 'preprocess' | 'refinement' | 'transform' };
  readonly in: Zod3Schema;
  readonly out: Zod3Schema;
  readonly left: Zod3Schema;
  readonly right: Zod3Schema;
  readonly options: { values(): Iterable<Zod3Schema> };
  readonly discriminator: string;
  readonly items: readonly Zod3Schema[];
  readonly rest: Zod3Schema | null;
  readonly minLength: Limit;
  readonly maxLength: Limit;
  readonly exactLength?: Limit;
  readonly keyType: Zod3Schema;
  readonly valueType: Zod3Schema;
  readonly catchall: Zod3Schema;
  readonly unknownKeys: 'passthrough' | 'strict' | 'strip';
  readonly shape: () => Readonly<Record<string, Zod3Schema>>;
  readonly getter: () => Zod3Schema;
  readonly defaultValue: () => unknown;
}

export interface Zod3Schema {
  readonly _def: Zod3Definition;
}
