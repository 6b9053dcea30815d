// What `nestjs-mcp types` writes and the `types` option reads. Users commit that file, so a change
// that an older reader would misread needs a new format version.

export const TYPES_FORMAT_VERSION = 1;

/** JSON Schema, with OpenAPI's `nullable`. `{}` is any value. */
export interface TypeSchema {
  /** `#/definitions/<name>`. Every object type is a definition, so that it can be recursive. */
  readonly $ref?: string;
  readonly type?: 'string' | 'number' | 'integer' | 'boolean' | 'array' | 'object';
  readonly description?: string;
  readonly format?: string;
  readonly nullable?: true;
  readonly enum?: readonly (string | number | boolean)[];
  /** The names of an enum's members, in the order of `enum`. */
  readonly enumNames?: readonly string[];
  readonly anyOf?: readonly TypeSchema[];
  readonly items?: TypeSchema;
  readonly prefixItems?: readonly TypeSchema[];
  readonly properties?: Readonly<Record<string, TypeSchema>>;
  readonly required?: readonly string[];
  /** Only for a type with an index signature. */
  readonly additionalProperties?: TypeSchema;
}

export interface ParameterTypes {
  /** Its position among all the method's parameters. */
  readonly index: number;
  readonly in: 'params' | 'query' | 'body';
  /** `'tags'` for `@Body('tags')`, and `''` for `@Body()`. Absent for a key that is computed. */
  readonly key?: string;
  readonly optional?: true;
  readonly schema: TypeSchema;
}

/** `verb` and `paths` are absent if they are computed at run time. */
export interface HandlerTypes {
  readonly method: string;
  readonly verb?: string;
  readonly paths?: readonly string[];
  readonly description?: string;
  readonly parameterCount: number;
  readonly parameters: readonly ParameterTypes[];
}

/** What tells controllers apart. `paths` and `versions` are absent if they are computed at run time. */
export interface ControllerIdentity {
  readonly name: string;
  readonly paths?: readonly string[];
  readonly versions?: readonly string[];
  readonly handlers: readonly Pick<HandlerTypes, 'method'>[];
}

export interface ControllerTypes extends ControllerIdentity {
  readonly handlers: readonly HandlerTypes[];
}

export interface TypesFile {
  readonly formatVersion: number;
  readonly controllers: readonly ControllerTypes[];
  readonly definitions: Readonly<Record<string, TypeSchema>>;
}
