import type {
  McpFixedValue,
  McpSignatureOptions,
} from '../../interfaces/tool-options.interface.js';
import type { QueryParser } from '../../platforms/query-parser.js';
import type { PathParameter } from '../../routing/path-template.js';
import type { Field, JsonType, Shape } from '../../schema/shape.js';
import type { ReservedPath } from './reserved-paths.js';

/** A "place" is the part of an HTTP request that an argument goes to. */
export type Place = 'params' | 'query' | 'body' | 'headers';

export interface Layout {
  /** The arguments, as the agent sees them. */
  readonly root: Shape;
  /** The place of each argument. It is absent when the arguments are nested by place. */
  readonly flat?: {
    readonly places: ReadonlyMap<string, Place>;
    /** The place for a name that is not in `places`. */
    readonly otherwise?: Place;
  };
}

export interface FixedField {
  /** The name as `fixed` spells it. */
  readonly option: string;
  readonly value: McpFixedValue;
  readonly targets: readonly { readonly place: Place; readonly path: readonly PathStep[] }[];
}

/** One key in the path to a field, as the app spells it. */
export interface PathStep {
  readonly name: string;
  /**
   * What to do if the agent did not send this holder of a fixed value. A list has no element to
   * fill, so it is skipped. In an update, a new object might replace the stored one.
   */
  readonly ifAbsent: 'create' | 'skip' | 'refuse';
}

/** How a list or an object is written into a query. A `separator` joins its parts into one value. */
export type QueryStyle =
  | { readonly kind: 'json' | 'brackets' | 'repeated' }
  | { readonly kind: 'joined'; readonly separator: string };

export interface QueryFormat extends Partial<QueryParser> {
  readonly style?: McpSignatureOptions['queryStyle'];
  /**
   * The style of each key that Swagger gives a `style` or `explode`. The tool's `style` overrides
   * it.
   */
  readonly styles?: ReadonlyMap<string, QueryStyle>;
  /** For each key with a `ParseArrayPipe`, the separator at which it splits a single value. */
  readonly separators?: ReadonlyMap<string, string>;
  /** The keys that the route reads as objects, though nothing parses the JSON text that it gets. */
  readonly unparsed?: ReadonlySet<string>;
}

/** A boolean for which the app's validation turns the text `false` into `true`. */
export interface AlwaysTrue {
  readonly place: Place;
  readonly path: readonly Field[];
}

/** All that is worked out at boot to turn a tool's arguments into a request. */
export interface Binding extends Layout {
  /**
   * For a standalone tool: the arguments that its handler declares, which `inputJsonSchema` may
   * hide.
   */
  readonly standalone?: Shape;
  readonly fixed: readonly FixedField[];
  /** Every spelling of the `omit` and `fixed` fields. */
  readonly reserved?: readonly ReservedPath[];
  /** The type of the body, if there is one. */
  readonly body?: JsonType;
  readonly pathParameters: readonly PathParameter[];
  readonly query: QueryFormat;
  readonly alwaysTrue?: readonly AlwaysTrue[];
  readonly writes?: boolean | undefined;
  /** Whether this body is sent as a form, where every value is text. */
  isForm?(this: void, body: unknown): boolean;
  /** A list for a path parameter is joined with commas, as a URI template writes it. */
  readonly joinsPathLists?: boolean;
}
