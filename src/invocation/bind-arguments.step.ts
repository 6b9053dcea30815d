import type { BindingCaller } from '../arguments/signature.interface.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { TIMED_OUT, within } from '../common/within.js';
import type { Call, Step } from './call.js';

/** Turns the agent's arguments into the parts of a request, or refuses them. */
export const bindArguments: Step = {
  appliesTo: () => true,
  run: async (call, next) => next(await bindCall(call)),
};

export async function bindCall<C extends Call>(call: C): Promise<C> {
  const { signature, options } = call.entry;
  const pending = signature.bind(call.args, toBindingCaller(call));
  const bound = await ('fixed' in options ? waitForOption(call, 'fixed', pending) : pending);
  return { ...call, bound };
}

export function toBindingCaller({ caller, server }: Call): BindingCaller {
  const { authorization, headers: credentials } = caller.grant;
  return { authorization, credentials, headers: caller.headers, limits: server.settings.limits };
}

/**
 * Waits for a function in the tool's options, until the tool's timeout or the call's cancellation.
 */
export async function waitForOption<T>(
  { entry, caller, server }: Call,
  option: string,
  pending: Promise<T>,
): Promise<T> {
  const timeoutMs = entry.options.timeoutMs ?? server.settings.limits.timeoutMs;
  const answer = await within(timeoutMs, pending, caller.cancellation);
  if (answer !== TIMED_OUT) return answer;
  if (caller.cancellation.reason)
    throw Failure.of(499, 'cancelled', `The call was cancelled. ${NOT_RUN}`);
  const message = `The tool's \`${option}\` function gave no answer within timeoutMs (${timeoutMs} ms).`;
  throw Failure.of(504, 'timeout', `${message} ${NOT_RUN}`);
}
