import type { IncomingHttpHeaders } from 'node:http';
import type { Type } from '@nestjs/common';
import type { McpAuthorization } from '../interfaces/authorization.interface.js';
import type { McpJsonSchema } from '../interfaces/schema.interface.js';
import type { McpSignatureOptions } from '../interfaces/tool-options.interface.js';
import type { PathParameter } from '../routing/path-template.js';
import type { BoundArguments } from '../routing/target.js';
import type { Shape } from '../schema/shape.js';

interface ParameterPosition {
  readonly index: number;
  readonly place: 'params' | 'query' | 'body';
  readonly key: string | undefined;
}

/** What the `types` option knows of one handler, from its source code. */
export interface SourceTypes {
  readonly description: string | undefined;
  /** `known`, with the parameter's declared type wherever that leaves something unknown. */
  fill(known: Shape, parameter: ParameterPosition, options: McpSignatureOptions): Shape;
  isRequired(parameter: ParameterPosition): boolean;
}

export type SourceTypesLookup = (
  type: Type,
  methodName: string,
  warn: (kind: string, text: string) => void,
) => SourceTypes | undefined;

/** Everything that decides what a tool takes and gives. */
export interface SignatureSource {
  readonly options: McpSignatureOptions;
  /** The method behind the tool. A definition has none. */
  readonly handler?: { readonly type: Type; readonly methodName: string };
  /** Absent for a standalone tool, whose arguments are all body. */
  readonly route?: { readonly method: string; readonly pathParameters: readonly PathParameter[] };
  /** The app's global pipes, in order. */
  readonly globalPipes: readonly object[];
  readonly findSourceTypes?: SourceTypesLookup | undefined;
  /** Whether the app's query parser reads `a[b]=c` as an object. */
  readonly nestedQueries?: boolean;
  /** Whether the app's form parser reads `a[b]` as a plain name. */
  readonly flatForms?: boolean;
  /** A tool that writes refuses a value that would not arrive as it was sent. One that reads gives a notice. */
  readonly writes?: boolean;
}

/** What binding needs to know of who calls, and of the server that is called. */
export interface BindingCaller {
  readonly authorization: McpAuthorization;
  readonly headers: IncomingHttpHeaders;
  /** The headers of the authorizer's decision, which win over any argument. */
  readonly credentials?: Readonly<Record<string, string>> | undefined;
  readonly limits?: { readonly maxDepth: number; readonly maxBodyBytes: number };
}

export interface Signature {
  readonly inputSchema: McpJsonSchema;
  /** Describes `{ result }`. */
  readonly outputSchema?: McpJsonSchema;
  /** Some argument is a file, so the server must offer upload URLs. */
  readonly takesFiles?: boolean;
  /** Nothing describes the body or the query, so any argument is passed on. */
  readonly hasUnknownArguments?: boolean;
  /** From `@ApiOperation` or the method's doc comment. */
  readonly description?: string;
  /** Each a sentence that names the property and the fix. The catalog adds class and method. */
  readonly warnings: readonly string[];
  /** The kind of each warning. The boot logs one line for each kind. */
  readonly warningKinds: ReadonlyMap<string, string>;
  /**
   * Rejects with a `Failure` for what the agent can mend. Any other error, such as a
   * `fixed` function that gives `undefined`, is unexpected.
   */
  bind(
    this: void,
    args: Readonly<Record<string, unknown>>,
    caller: BindingCaller,
  ): Promise<BoundArguments>;
  /**
   * For a question to the user: exactly the arguments that `bind` sends, in the agent's names, and
   * sentences on those that the app will then ignore or change.
   */
  show(
    this: void,
    args: Readonly<Record<string, unknown>>,
    caller: BindingCaller,
  ): { args: Record<string, unknown>; misread: readonly string[] };
  /**
   * Where the arguments do not fit `inputSchema`, under the names that the agent knows. Only a
   * `quick` look, which may miss some, is cheap enough for a caller whom no guard has passed.
   */
  faultsOf(this: void, args: Readonly<Record<string, unknown>>, look?: 'quick'): Promise<string[]>;
  /**
   * Once the app has answered 400 or 422: the faults, and for a route some hints. Pipes stop at
   * the first bad parameter, and speak of the app's own names.
   */
  explain(this: void, args: Readonly<Record<string, unknown>>): Promise<string[]>;
  /** Why a result does not fit `outputSchema`, or `undefined`. Present with `outputSchema`. */
  checkOutput?(this: void, value: unknown): Promise<string | undefined>;
}
