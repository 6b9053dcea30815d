import { isRecord } from '../../common/objects.js';
import type { EntryKind } from '../../interfaces/entry-options.interface.js';
import { getResultParts } from '../../interfaces/mcp-result.js';
import type { StandardSchema } from '../../interfaces/schema.interface.js';
import type { BoundArguments, Target } from '../../routing/target.js';
import { runOutputSchema } from '../../schema/run-output-schema.js';
import { describeIssue } from '../../schema/validate.js';
import type { Dispatch, Handler } from '../dispatch.js';
import { FOR_INTERCEPTORS } from './returned-value.js';

interface ParsedRequest {
  body?: unknown;
  readonly readableDidRead?: boolean;
}

/**
 * Whether no body parser has read the body, as with `bodyParser: false` or a primitive value.
 * Express 4's parsers leave `{}` in a request that they skip.
 */
function isUnread({ body, readableDidRead }: ParsedRequest, sent: unknown): boolean {
  if (body === undefined || body === null) return true;
  const isEmpty = isRecord(body) && Object.keys(body).length === 0;
  return isEmpty && (typeof sent !== 'object' || readableDidRead === false);
}

/** A method or function with no route of its own. Nest runs it on a private route. */
export class StandaloneHandler implements Handler {
  readonly kind = 'standalone';

  constructor(
    readonly target: Target,
    private readonly entryKind: EntryKind,
    private readonly validate?: (body: unknown, args: Dispatch['args']) => Promise<unknown>,
    private readonly output?: StandardSchema,
  ) {}

  // No body for a primitive value, which body parsers refuse, nor for a resource, whose variables
  // arrive through `@Param()`.
  buildBody({ body }: BoundArguments): string | undefined {
    return typeof body === 'object' && this.entryKind !== 'resource'
      ? JSON.stringify(body)
      : undefined;
  }

  beforeGuards(request: ParsedRequest & { params: object }, { bound }: Dispatch): void {
    if (this.entryKind === 'resource') Object.assign(request.params, bound.body);
    else if (bound.body !== undefined && isUnread(request, bound.body)) {
      // A copy, since the handler may change it, and an approval is bound to the arguments.
      request.body = structuredClone(bound.body);
    }
  }

  async beforePipes(request: { body?: unknown }, dispatch: Dispatch): Promise<void> {
    // Validate only once: an interceptor that retries comes back with the transformed body.
    if (this.validate)
      request.body = await (dispatch.validated ??= this.validate(request.body, dispatch.args));
  }

  beforeInterceptors(value: unknown, dispatch: Dispatch): unknown {
    const shown = dispatch.client?.isQuestion(value) ? {} : FOR_INTERCEPTORS[this.entryKind](value);
    dispatch.returned = { value };
    return shown;
  }

  beforeReply(value: unknown, dispatch: Dispatch): Promise<unknown> | undefined {
    const own = dispatch.returned?.value;
    const parts = getResultParts(own);
    if (!this.output || dispatch.client?.isQuestion(own) || (parts && !parts.structured))
      return undefined;
    return runOutputSchema(this.output, value).then((result) => {
      const mismatch = result.issues && Array.from(result.issues, describeIssue).join('; ');
      dispatch.outputCheck = { mismatch };
      return result.issues ? undefined : result.value;
    });
  }
}
