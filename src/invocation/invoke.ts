import type { PromptMessage } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import { findResource } from '../authorization/find-resource.js';
import type { Entry, Resource, Tool } from '../catalog/catalog.interface.js';
import { INVALID_PARAMS, Refusal } from '../common/refusal.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import type { EntryKind } from '../interfaces/entry-options.interface.js';
import type { Selection } from '../results/budget/selection.interface.js';
import { promptResultOf, resourceResultOf, type ResourceContents } from '../results/contents.js';
import { Failure, failureOfError, failureOfInterruption } from '../results/failure.js';
import { explained, failureOfResponse } from '../results/response-failure.js';
import { withinBudget } from '../results/result-budget.js';
import { toolResultOf } from '../results/tool-result.js';
import { withNotices, type ToolSuccess } from '../results/tool-success.js';
import type { BoundArguments } from '../routing/target.js';
import { checkNamed, checkScopes, countMessages, entryNamed } from './access.js';
import { checkApproval, type ShowArguments } from './approval.js';
import { bindCall } from './bind-call.js';
import { Asking, type Arguments, type Call, type Conversation } from './call.js';
import { checkTaskSupport, timeoutOf, withJobNotice } from './long-work.js';
import type { Server } from './server.interface.js';

interface Results {
  tool: ToolSuccess;
  resource: ResourceContents;
  prompt: PromptMessage[];
}

export interface CallRequest<Kind extends EntryKind = EntryKind> {
  readonly kind: Kind;
  /** For a resource, its URI. */
  readonly name: string;
  readonly args?: Arguments;
  /** The part of a tool's result that a built-in tool was asked for. */
  readonly selection?: Selection;
  /** Sentences for the agent, should a tool's call succeed. */
  readonly notices?: readonly string[];
  /** Absent where the client cannot be spoken to. */
  readonly converse?: (entry: Entry) => Conversation;
}

const NOUNS = { tool: 'Tool', resource: 'Resource', prompt: 'Prompt' };
const isTool = (call: Call): call is Call<Tool> => call.entry.kind === 'tool';

export const notFound = (kind: EntryKind, name: string): Refusal =>
  new Refusal(404, `${NOUNS[kind]} ${name} not found`, { code: INVALID_PARAMS });

/**
 * The core of every call, on every transport: it checks visibility, the rate limit, scopes and
 * approval, runs the handler through the app, and gives the result. It never rejects.
 */
export async function invoke<Kind extends EntryKind>(
  server: Server,
  caller: Caller,
  request: CallRequest<Kind>,
): Promise<Results[Kind] | Refusal | Asking | Failure> {
  const { kind, name, converse } = request;
  if (caller.grant.isScreened) await checkNamed(server, caller.grant, { [kind]: name });
  const match = kind === 'resource' ? findResource(server.catalog, caller.grant, name) : undefined;
  const entry =
    kind === 'resource' ? match?.resource : entryNamed(server, caller.grant, { [kind]: name });
  // A hidden entry is as unknown as one that does not exist.
  if (!entry) return notFound(kind, name);

  const isCounted = !server.rateLimiter || caller.named.some((one) => one[kind] === name);
  const refusal =
    (isCounted ? undefined : await countMessages(server, caller, 1)) ??
    checkScopes(server, caller, entry);
  if (refusal) return refusal;

  const args = match?.variables ?? request.args ?? {};
  const call = { server, caller, entry, args, conversation: converse?.(entry) };
  const unsupported = isTool(call) && checkTaskSupport(call);
  if (unsupported) return unsupported;

  const started = performance.now();
  const fail = (error: unknown): Failure => failureOfError(error, entry, server.settings);
  let result = await run(call, request).catch(fail);
  if (isTool(call) && !(result instanceof Asking)) {
    const asked = { tool: call.entry, args, selection: request.selection };
    const fitted = withinBudget(result as ToolSuccess | Failure, asked, server.settings);
    result = fitted instanceof Promise ? await fitted.catch(fail) : fitted;
  }
  if (server.events.observed && isTool(call) && !(result instanceof Asking))
    emitEvent(call, result instanceof Failure, started);
  return result as Results[Kind];
}

async function run(
  call: Call,
  { name, notices = [] }: CallRequest,
): Promise<Results[EntryKind] | Asking | Failure> {
  const {
    server: { settings },
    entry,
    args,
  } = call;
  const bound = await bindCall(call);
  if (bound instanceof Failure) return bound;
  const takesFiles = isTool(call) && call.entry.signature.takesFiles;
  const uploads = takesFiles ? await import('./uploads/call-with-files.js') : undefined;
  const files = uploads?.filesOf(bound);
  const response = await (uploads && files
    ? uploads.callWithFiles(call, bound, files, runIfApproved)
    : runIfApproved(call, bound));
  if (response instanceof Asking) return response;
  if (response instanceof Failure)
    return isTool(call) ? explained(response, call.entry, args) : response;
  if (isTool(call)) {
    const result = await toolResultOf(response, call.entry, settings);
    if (result instanceof Failure) return result;
    const dropped = files?.noticesOfDropped(response.dispatch.request) ?? [];
    const all = [...(bound.notices ?? []), ...dropped, ...notices];
    return withJobNotice(call, withNotices(result, all));
  }
  if (entry.kind === 'prompt') return promptResultOf(response, settings);
  return resourceResultOf(response, entry as Resource, name, settings);
}

function runIfApproved(
  call: Call,
  bound: BoundArguments,
  show?: ShowArguments,
): Promise<AppResponse | Asking | Failure> {
  if (!isTool(call) || !call.entry.options.confirm) return runHandler(call, bound);
  return checkApproval(call, bound, show).then((obstacle) => obstacle ?? runHandler(call, bound));
}

/** Gives the app's 2xx response, or the reason that there is none. */
async function runHandler(
  { server: { dispatcher, settings }, caller: sender, entry, args, conversation: client }: Call,
  bound: BoundArguments,
): Promise<AppResponse | Asking | Failure> {
  const {
    handler,
    info: { name },
  } = entry;
  const { authorization, headers: credentials } = sender.grant;
  const timeoutMs = timeoutOf(entry, client, settings);
  const options = {
    name,
    handler,
    args,
    bound,
    client,
    timeoutMs,
    authorization,
    credentials,
    sender,
  };
  const outcome = await dispatcher.dispatch(options, settings);
  if (outcome.kind !== 'response') return failureOfInterruption(outcome, entry, settings);
  const questions = await client?.openQuestions(outcome.dispatch);
  return questions ?? failureOfResponse(outcome, entry, settings) ?? outcome;
}

function emitEvent(
  { server, caller, entry: { info } }: Call,
  hasFailed: boolean,
  started: number,
): void {
  server.events.emit({
    server: server.settings.id,
    route: info.method ? `${info.method} ${info.path}` : null,
    tool: info.name,
    outcome: hasFailed ? (caller.cancellation.reason ? 'cancelled' : 'error') : 'success',
    durationMs: performance.now() - started,
  });
}
