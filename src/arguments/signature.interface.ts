import type { IncomingHttpHeaders } from 'node:http';
import type { Type } from '@nestjs/common';
import type { McpAuthorization } from '../interfaces/authorization.interface.js';
import type { McpJsonSchema } from '../interfaces/schema.interface.js';
import type { McpSignatureOptions } from '../interfaces/tool-options.interface.js';
import type { QueryParser } from '../platforms/query-parser.js';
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
  /** Fills the unknown parts of `known` from the parameter's declared type. */
  fill(known: Shape, parameter: ParameterPosition, options: McpSignatureOptions): Shape;
  isRequired(parameter: ParameterPosition): boolean;
}

export type SourceTypesLookup = (
  type: Type,
  methodName: string,
  warn: (kind: string, text: string) => void,
) => SourceTypes | undefined;

/** Everything that decides a tool's input and output. */
export interface SignatureSource {
  readonly options: McpSignatureOptions;
  /** The method behind the tool. A definition has none. */
  readonly handler?: { readonly type: Type; readonly methodName: string };
  /** Absent for a standalone tool, whose arguments are all body. */
  readonly route?: { readonly method: string; readonly pathParameters: readonly PathParameter[] };
  /** The app's global pipes, in order. */
  readonly globalPipes: readonly object[];
  readonly findSourceTypes?: SourceTypesLookup | undefined;
  readonly queryParser?: QueryParser;
  /** Whether the app's form parser reads `a[b]` as a plain name. */
  readonly flatForms?: boolean;
  /**
   * If true, a value that would not arrive as sent is refused. Otherwise it only causes a notice.
   */
  readonly writes?: boolean;
}

/** The facts about the caller and the server that binding needs. */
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
  /**
   * Each is a sentence that names the property and the fix. The catalog adds the class and method.
   */
  readonly warnings: readonly string[];
  /** The kind of each warning. The boot logs one line for each kind. */
  readonly warningKinds: ReadonlyMap<string, string>;
  /**
   * Turns arguments into the parts of a request. It rejects with a `Failure` for what the agent can
   * correct. Any other error, such as a `fixed` function that returns `undefined`, is unexpected.
   */
  bind(
    this: void,
    args: Readonly<Record<string, unknown>>,
    caller: BindingCaller,
  ): Promise<BoundArguments>;
  /**
   * For an approval question: exactly the arguments that `bind` sends, under the agent's names,
   * with notes on those that the app will ignore or change.
   */
  show(
    this: void,
    args: Readonly<Record<string, unknown>>,
    caller: BindingCaller,
  ): { args: Record<string, unknown>; misread: readonly string[] };
  /**
   * Lists where the arguments do not fit `inputSchema`, under the agent's names. Only a `quick`
   * check, which may miss some, is cheap enough to run before the guards have passed the caller.
   */
  findFaults(
    this: void,
    args: Readonly<Record<string, unknown>>,
    look?: 'quick',
  ): Promise<string[]>;
  /**
   * Explains a 400 or 422 from the app with every schema error and, for a route, some hints. Pipes
   * stop at the first bad parameter, and use the app's own names.
   */
  explain(this: void, args: Readonly<Record<string, unknown>>): Promise<string[]>;
  /** Why a result does not fit `outputSchema`, or `undefined`. Present with `outputSchema`. */
  checkOutput?(this: void, value: unknown): Promise<string | undefined>;
}
