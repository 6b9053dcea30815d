import { isRecord } from './objects.js';

// JSON-RPC's error codes.
export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const SERVER_ERROR = -32000;

/** The last sentence of an error message, when the call stopped before the app's handler. */
export const NOT_RUN = 'Nothing was run.';

export interface ErrorBody {
  readonly status?: number;
  readonly message: string;
  readonly code?: string | number;
  readonly details?: unknown;
  /** The response headers that are useful to an agent, such as `retry-after`. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/** The JSON that the agent reads in a tool error. */
export type FailureBody =
  | { readonly error: ErrorBody }
  | { readonly redirect: { readonly url: string; readonly status: number } };

/** How a refusal is sent: the JSON-RPC error's code and data, and the HTTP response's headers. */
interface Refusal {
  readonly code: number;
  readonly data?: unknown;
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

interface FailureOptions {
  readonly notice?: string | undefined;
  readonly refusal?: Refusal;
  readonly problems?: readonly string[];
  readonly cause?: unknown;
  readonly isBeforeHandler?: boolean;
}

/**
 * Why a request or a call has no result, in words that are safe to show the caller. Any step of a
 * call throws one to stop it, and each transport turns it into its own kind of response.
 */
export class Failure extends Error {
  readonly error: ErrorBody;
  /** A note that is sent after the body, for example to say that the body was shortened. */
  readonly notice: string | undefined;
  /** Set when the request itself is refused. The answer is then a JSON-RPC error, not a tool error. */
  readonly refusal: Refusal | undefined;

  /** For invalid arguments, the sentences that the message is made of. */
  readonly problems: readonly string[] | undefined;
  /** Set when the app's middleware or a guard answered, so that the handler surely did not run. */
  readonly isBeforeHandler: boolean;

  constructor(
    readonly body: FailureBody,
    { notice, refusal, problems, cause, isBeforeHandler = false }: FailureOptions = {},
  ) {
    const error = 'error' in body ? body.error : describeRedirect(body);
    super(error.message, { cause });
    this.error = error;
    this.notice = notice;
    this.refusal = refusal;
    this.problems = problems;
    this.isBeforeHandler = isBeforeHandler;
  }

  static of(status: number, code: string, message: string, details?: unknown): Failure {
    return new Failure({ error: { status, message, code, details } });
  }

  /**
   * Arguments that the agent can correct. Each problem is a sentence that uses the argument's name.
   */
  static invalidArguments(problems: readonly string[]): Failure {
    const message = `Invalid arguments. ${problems.join(' ')}`;
    return new Failure(
      { error: { status: 400, message, code: 'invalid_arguments' } },
      { problems },
    );
  }

  /** Refuses the request with an HTTP status and a JSON-RPC error. */
  static refusal(
    status: number,
    message: string,
    { code = SERVER_ERROR, cause, ...rest }: Partial<Refusal> & { cause?: unknown } = {},
  ): Failure {
    return new Failure({ error: { status, message } }, { refusal: { code, ...rest }, cause });
  }

  get status(): number {
    return this.error.status ?? 500;
  }

  /** The JSON-RPC error response, with the id of `request` if it has one. */
  toRpcResponse(request?: unknown): {
    jsonrpc: '2.0';
    id: string | number | null;
    error: { code: number; message: string; data?: unknown };
  } {
    const id = isRecord(request) && 'method' in request ? request.id : undefined;
    const data = this.refusal?.data;
    return {
      jsonrpc: '2.0',
      id: typeof id === 'string' || typeof id === 'number' ? id : null,
      error: {
        code: this.refusal?.code ?? SERVER_ERROR,
        message: this.message,
        ...(data !== undefined && { data }),
      },
    };
  }
}

function describeRedirect(body: Extract<FailureBody, { redirect: object }>): ErrorBody {
  const { url, status } = body.redirect;
  return { status, message: `It redirects to ${url}`, details: body };
}
