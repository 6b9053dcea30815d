import type { CallToolResult } from '@modelcontextprotocol/client';
import { ProtocolError, type InputRequiredResult } from '@modelcontextprotocol/server';
import type { Entry } from '../catalog/catalog.interface.js';
import { Failure, INTERNAL_ERROR, INVALID_PARAMS, SERVER_ERROR } from '../common/failure.js';
import { TIMED_OUT, within } from '../common/within.js';
import { Question } from '../invocation/conversation.js';
import type { CallOutcome } from '../invocation/invoke.js';
import type { Server } from '../invocation/server.interface.js';
import { toFailure } from '../results/call-failures.js';
import { intendedStatus, isValidationStatus } from '../results/response-failure.js';
import { toCallToolResult } from '../results/tool-success.js';

/**
 * Converts a failure to a JSON-RPC error: for a refusal, and for any failure of a resource or
 * prompt.
 */
export function toProtocolError(failure: Failure): ProtocolError {
  const { error, refusal, cause } = failure;
  if (refusal && cause instanceof ProtocolError) return cause;
  const { message, ...data } = error;
  if (refusal) return new ProtocolError(refusal.code, message, refusal.data);
  const otherwise = (data.status ?? 500) >= 500 ? INTERNAL_ERROR : SERVER_ERROR;
  const code = isValidationStatus(intendedStatus(failure)) ? INVALID_PARAMS : otherwise;
  return new ProtocolError(code, message, data);
}

/** Converts a tool call's outcome to what the SDK's handler must return or throw. */
export function toSdkToolResult(
  outcome: CallOutcome<'tool'>,
): CallToolResult | InputRequiredResult {
  if (outcome instanceof Question) return outcome.result;
  if (outcome instanceof Failure && outcome.refusal) throw toProtocolError(outcome);
  return toCallToolResult(outcome);
}

/** The same for a resource or a prompt. `wrap` builds the protocol's result from a success. */
export function toSdkResult<Success, Result>(
  outcome: Success | Failure | Question,
  wrap: (success: Success) => Result,
): Result | InputRequiredResult {
  if (outcome instanceof Failure) throw toProtocolError(outcome);
  return outcome instanceof Question ? outcome.result : wrap(outcome);
}

/** Runs a `list` or `complete` function with a timeout, and hides its unexpected errors. */
export async function lookUp<T>(
  { settings }: Server,
  entry: Entry,
  run: () => Promise<T>,
): Promise<T> {
  const { timeoutMs = settings.limits.timeoutMs } = entry.options;
  try {
    const found = await within(timeoutMs, run());
    if (found !== TIMED_OUT) return found;
    throw Failure.of(
      504,
      'timeout',
      `The look-up gave no answer within timeoutMs (${timeoutMs} ms).`,
    );
  } catch (error) {
    throw toProtocolError(toFailure(error, entry, settings));
  }
}
