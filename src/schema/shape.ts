import { nameArguments } from './argument-names.js';

export type JsonType = 'string' | 'number' | 'integer' | 'boolean' | 'array' | 'object';

/** Whether a schema describes what the agent sends or what it gets. */
export type Direction = 'input' | 'output';

/**
 * What is known about a value, whichever library declared it. Shapes form a graph that may have
 * cycles and is shared between tools, so they are immutable. `{}` is a value of unknown shape.
 */
export interface Shape {
  readonly type?: JsonType;
  /** The types of a union, set instead of `type`. */
  readonly types?: readonly JsonType[];
  /** Bounds, format, default and the like, under their JSON Schema names. */
  readonly keywords?: Readonly<Record<string, unknown>>;
  /** The only values allowed. `labels` has their names in an enum. */
  readonly values?: readonly unknown[];
  readonly labels?: ReadonlyMap<unknown, string>;
  readonly description?: string;
  /** Sentences for the rules that have no portable keyword. */
  readonly notes?: readonly string[];
  readonly nullable?: boolean;
  /** The app makes this boolean with `Boolean()`, for which the text `false` is true. */
  readonly isCoerced?: boolean;
  readonly items?: Shape;
  /** An object's fields. For a discriminated union, those of all its variants. */
  readonly object?: ObjectShape;
  readonly union?: { readonly key: string; readonly variants: readonly Shape[] };
  /** Logged at boot if this shape is published. */
  readonly warning?: string;
}

export interface Field {
  /** The key in the request or the response. */
  readonly name: string;
  /** The class's property name, which differs from `name` under `@Expose({ name })`. */
  readonly property?: string;
  readonly shape: Shape;
  readonly required: boolean;
  /** Why it is not published: it is hidden from the docs, or dropped before the handler sees it. */
  readonly hidden?: 'undocumented' | 'dropped';
  /** Whether it is sent as text, as in a URL or a header, where 5 and "5" are the same. */
  readonly textual?: boolean;
  /** The compiler recorded a union, such as `string | null`, and no validator refuses null. */
  readonly seemsNullable?: boolean;
  /** A validator of its class refuses null. */
  readonly refusesNull?: boolean;
}

export interface ObjectContent {
  readonly fields: readonly Field[];
  /** The shape of all other keys, for an object that accepts them. */
  readonly rest?: Shape;
  /** Other keys are accepted only because we do not know which keys the app reads. */
  readonly isUnknown?: boolean | undefined;
  /** The app refuses other keys. */
  readonly strict?: boolean;
  /** We refuse other keys, because the app would accept them and then ignore them. */
  readonly closed?: boolean;
  /** The app's validation silently removes other keys. */
  readonly strips?: boolean;
  /** Set on an object whose keys are a tool's arguments. It holds the `omit` and `fixed` names. */
  readonly reserved?: ReadonlySet<string>;
  readonly warning?: string;
}

/** An object's fields, read lazily, which allows cycles and skips what is never published. */
export class ObjectShape {
  #content: ObjectContent | (() => ObjectContent);
  #arguments?: ReadonlyMap<string, Field>;
  #aliased?: ReadonlyMap<string, Field>;
  #publishedNames?: ReadonlyMap<Field, string>;

  /** The unions that this object is a member of, so that `unite()` makes each only once. */
  unions?: ObjectShape[];

  constructor(
    content: ObjectContent | (() => ObjectContent),
    /** For a union: the objects whose fields it has. */
    readonly members?: ReadonlySet<ObjectShape>,
  ) {
    this.#content = content;
  }

  get content(): ObjectContent {
    if (typeof this.#content === 'function') this.#content = this.#content();
    return this.#content;
  }

  /** The published fields, under the names that the agent knows. */
  get arguments(): ReadonlyMap<string, Field> {
    return (this.#arguments ??= nameArguments(this.content.fields));
  }

  get publishedNames(): ReadonlyMap<Field, string> {
    return (this.#publishedNames ??= new Map(
      [...this.arguments].map(([name, field]) => [field, name]),
    ));
  }

  /** The published fields that the agent knows by an alias, under their real names. */
  get aliased(): ReadonlyMap<string, Field> {
    return (this.#aliased ??= new Map(
      [...this.arguments].flatMap(([name, field]) =>
        name === field.name ? [] : [[field.name, field]],
      ),
    ));
  }
}

export function createObjectShape(content: ObjectContent): Shape {
  return { type: 'object', object: new ObjectShape(content) };
}

export function detectJsonType(value: unknown): JsonType | undefined {
  if (Array.isArray(value)) return 'array';
  if (Number.isInteger(value)) return 'integer';
  const type = typeof value;
  const isJson = type === 'string' || type === 'number' || type === 'boolean' || type === 'object';
  return isJson && value !== null ? type : undefined;
}

/** The distinct types among these, where `number` covers `integer`. */
export function distinctTypes(types: readonly (JsonType | undefined)[]): JsonType[] {
  return [...new Set(types)].filter(
    (type): type is JsonType => !!type && !(type === 'integer' && types.includes('number')),
  );
}

/** Whether the shape allows values of this type. One of unknown shape allows all. */
export function allows(shape: Shape, type: JsonType | undefined): boolean {
  const covers = (own: JsonType): boolean =>
    own === type || (own === 'number' && type === 'integer');
  return shape.type ? covers(shape.type) : (shape.types?.some(covers) ?? true);
}

/** A shape that allows exactly these values. */
export function oneOfValues(values: readonly unknown[]): Shape {
  const real = [...new Set(values)].filter((value) => detectJsonType(value));
  if (real.length === 0) return {};
  const types = distinctTypes(real.map(detectJsonType));
  return types.length === 1 ? { type: types[0], values: real } : { types, values: real };
}

/** The members of a TypeScript enum, without the reverse mapping of its numbers. */
export function oneOfEnum(source: object): Shape {
  if (Array.isArray(source)) return oneOfValues(source);
  const entries: [string, unknown][] = Object.entries(source);
  const reversed = new Set(
    entries.flatMap(([, value]) => (typeof value === 'number' ? [String(value)] : [])),
  );
  const members = entries.filter(([key]) => !reversed.has(key));
  const labels = new Map(members.toReversed().map(([key, value]) => [value, key]));
  return { labels, ...oneOfValues(members.map(([, value]) => value)) };
}
