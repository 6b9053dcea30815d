import {
  ProtocolError,
  ProtocolErrorCode,
  type InputRequiredResult,
} from '@modelcontextprotocol/server';
import type { Entry } from '../catalog/catalog.interface.js';
import { Refusal, SERVER_ERROR } from '../common/refusal.js';
import { TIMED_OUT, within } from '../common/within.js';
import { Asking } from '../invocation/call.js';
import type { Server } from '../invocation/server.interface.js';
import { Failure, failureOfError } from '../results/failure.js';
import { isValidationStatus } from '../results/response-failure.js';

/** Ends a call with a JSON-RPC error that a handler, or the conversation, chose. */
export class ProtocolFailure extends Failure {
  constructor(readonly cause: ProtocolError) {
    super({ error: { status: 500, message: cause.message } });
  }
}

/** Resources and prompts have no error result, so their failures are JSON-RPC errors. */
function toProtocolError({ error: { message, ...data } }: Failure): ProtocolError {
  const otherwise = (data.status ?? 500) >= 500 ? ProtocolErrorCode.InternalError : SERVER_ERROR;
  const code = isValidationStatus(data.status) ? ProtocolErrorCode.InvalidParams : otherwise;
  return new ProtocolError(code, message, data);
}

/** What the SDK's handler gives for the outcome of `invoke`. */
export function toSdkResult<Result, Answer>(
  outcome: Result | Refusal | Asking | Failure,
  answer: (result: Result | Failure) => Answer,
): Answer | InputRequiredResult {
  if (outcome instanceof Refusal)
    throw new ProtocolError(outcome.code, outcome.message, outcome.data);
  if (outcome instanceof ProtocolFailure) throw outcome.cause;
  return outcome instanceof Asking ? (outcome.questions as InputRequiredResult) : answer(outcome);
}

export function orThrow<Result>(result: Result | Failure): Result {
  if (result instanceof Failure) throw toProtocolError(result);
  return result;
}

/** Runs a `list` or `complete` function. The SDK would send the text of whatever it throws. */
export async function lookUp<T>(
  { settings }: Server,
  entry: Entry,
  run: () => Promise<T | Failure>,
): Promise<T> {
  const { timeoutMs = settings.limits.timeoutMs } = entry.options;
  const found = await within(timeoutMs, run()).catch((error) =>
    failureOfError(error, entry, settings),
  );
  const late = `The look-up gave no answer within timeoutMs (${timeoutMs} ms).`;
  return orThrow(found === TIMED_OUT ? Failure.of(504, 'timeout', late) : found);
}
