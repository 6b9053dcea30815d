import type { PromptMessage } from '@modelcontextprotocol/server';
import type { Resource } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import type { DispatchOptions } from '../dispatch/dispatcher.js';
import { toInterruptionFailure } from '../results/call-failures.js';
import { toPromptResult, toResourceResult, type ResourceContents } from '../results/contents.js';
import {
  findResponseFailure,
  intendedStatus,
  withArgumentFaults,
} from '../results/response-failure.js';
import { toToolResult } from '../results/tool-result.js';
import { withNotices, type ToolSuccess } from '../results/tool-success.js';
import type { Call, ToolCall } from './call.js';

/** The innermost part of a tool's call: runs the handler, and makes a result of its response. */
export async function runTool(call: ToolCall): Promise<ToolSuccess> {
  const { entry, args, bound, notices, server } = call;
  let response: AppResponse;
  try {
    response = await runHandler(call);
  } catch (error) {
    throw error instanceof Failure ? await withArgumentFaults(error, entry, args) : error;
  }
  const result = await toToolResult(response, entry, server.settings);
  return withNotices(withNotices(result, bound.notices), notices);
}

export async function runResourceOrPrompt(
  call: Call,
  uri: string,
): Promise<ResourceContents | PromptMessage[]> {
  const { entry, server } = call;
  const response = await runHandler(call);
  return entry.kind === 'prompt'
    ? toPromptResult(response, server.settings)
    : toResourceResult(response, entry as Resource, uri, server.settings);
}

/** Sends the request through the app, and gives its response if that is a success. */
async function runHandler(call: Call): Promise<AppResponse> {
  const { server, entry, conversation } = call;
  let outcome = await server.dispatcher.dispatch(toDispatchOptions(call), server.settings);
  if (outcome.kind === 'response' && outcome.header('content-encoding'))
    outcome = await (await import('../results/decompress.js')).decompress(outcome, server.settings);
  if (outcome.kind !== 'response') throw toInterruptionFailure(outcome, entry, server.settings);
  if (conversation) await conversation.stopIfHandlerAsked(outcome.dispatch);
  const failure = findResponseFailure(outcome, entry, server.settings);
  if (!failure) return outcome;
  const { agent } = call.caller.grant;
  if (!agent || intendedStatus(failure) !== 401) throw failure;
  const message = `${failure.message}\n${agent.reportUnauthorized()}`;
  throw new Failure(
    { error: { ...failure.error, message } },
    { cause: failure.cause, notice: failure.notice },
  );
}

export function toDispatchOptions(call: Call): DispatchOptions {
  const { caller, entry } = call;
  return {
    name: entry.info.name,
    handler: entry.handler,
    args: call.args,
    bound: call.bound,
    client: call.conversation,
    beforeHandler: call.beforeHandler,
    trial: undefined,
    timeoutMs: call.timeoutMs,
    takesLargeText: call.takesLargeText,
    authorization: caller.grant.authorization,
    credentials: caller.grant.headers,
    sender: caller,
  };
}
