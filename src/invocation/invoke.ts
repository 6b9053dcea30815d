import type { PromptMessage } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import { findResource } from '../authorization/find-resource.js';
import type { Entry } from '../catalog/catalog.interface.js';
import { Failure, INVALID_PARAMS } from '../common/failure.js';
import type { EntryKind } from '../interfaces/entry-options.interface.js';
import { toFailure } from '../results/call-failures.js';
import type { ResourceContents } from '../results/contents.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { checkVisibility, checkScopes, countMessages, findNamedEntry } from './access.js';
import { bindCall } from './bind-arguments.step.js';
import { createCall, type Call, type Step, type StepRole, type ToolCall } from './call.js';
import { Question, type Conversation } from './conversation.js';
import { runResourceOrPrompt, runTool } from './run-handler.js';
import type { Server } from './server.interface.js';

interface Results {
  tool: ToolSuccess;
  resource: ResourceContents;
  prompt: PromptMessage[];
}

export type CallOutcome<Kind extends EntryKind> = Results[Kind] | Failure | Question;

export interface CallRequest<Kind extends EntryKind = EntryKind> extends Partial<
  Pick<Call, 'args' | 'selection' | 'notices'>
> {
  readonly kind: Kind;
  /** For a resource, its URI. */
  readonly name: string;
  /** Absent when no messages can be sent to the client, as on the direct path. */
  readonly converse?: (entry: Entry) => Conversation;
  /** For an inner call of a whole job: the steps that the job does itself, and the time that it has left. */
  readonly skip?: readonly StepRole[];
  readonly maxTimeMs?: number;
}

const NOUNS = { tool: 'Tool', resource: 'Resource', prompt: 'Prompt' };

export const notFound = (kind: EntryKind, name: string): Failure =>
  Failure.refusal(404, `${NOUNS[kind]} ${name} not found`, { code: INVALID_PARAMS });

/** Every call on every transport comes here. It checks access and runs the steps, and never rejects. */
export async function invoke<Kind extends EntryKind>(
  server: Server,
  caller: Caller,
  request: CallRequest<Kind>,
): Promise<CallOutcome<Kind>> {
  const call = await checkAccess(server, caller, request);
  if (call instanceof Failure) return call;
  try {
    const result = isToolCall(call)
      ? await runSteps(chooseSteps(call, request), call)
      : await runResourceOrPrompt(await bindCall(call), request.name);
    return result as Results[Kind];
  } catch (error) {
    return toStop(error, call);
  }
}

const isToolCall = (call: Call): call is ToolCall => call.entry.kind === 'tool';

function chooseSteps({ server, entry }: ToolCall, { skip }: CallRequest): readonly Step[] {
  const steps = server.steps.get(entry)!;
  return skip ? steps.filter(({ role }) => !role || !skip.includes(role)) : steps;
}

/**
 * Creates the `Call`, if its entry is visible to the caller and the rate limit and scopes allow it.
 */
async function checkAccess(
  server: Server,
  caller: Caller,
  { kind, name, args, selection, notices, converse, maxTimeMs }: CallRequest,
): Promise<Call | Failure> {
  if (caller.grant.needsVisibilityCheck)
    await checkVisibility(server, caller.grant, { [kind]: name });
  const match = kind === 'resource' ? findResource(server.catalog, caller.grant, name) : undefined;
  const entry =
    kind === 'resource' ? match?.resource : findNamedEntry(server, caller.grant, { [kind]: name });
  // A hidden entry gets the same answer as one that does not exist.
  if (!entry) return notFound(kind, name);

  const isCounted = !server.rateLimiter || caller.named.some((one) => one[kind] === name);
  const throttled = isCounted ? undefined : await countMessages(server, caller, 1);
  return (
    throttled ??
    checkScopes(server, caller, entry) ??
    createCall(
      server,
      caller,
      entry,
      {
        args: match?.variables ?? args,
        selection,
        notices,
        conversation: converse?.(entry),
      },
      maxTimeMs,
    )
  );
}

/** Whatever an inner step throws, the step around it sees only a `Failure` or a `Question`. */
export async function runSteps(
  steps: readonly Step[],
  call: ToolCall,
  at = 0,
): Promise<ToolSuccess> {
  const step = steps[at];
  try {
    return await (step ? step.run(call, (next) => runSteps(steps, next, at + 1)) : runTool(call));
  } catch (error) {
    throw toStop(error, call);
  }
}

const toStop = (error: unknown, { entry, server }: Call): Failure | Question =>
  error instanceof Question ? error : toFailure(error, entry, server.settings);
