import type { BindingCaller } from '../arguments/signature.interface.js';
import { Failure } from '../results/failure.js';
import type { BoundArguments } from '../routing/target.js';
import type { Call } from './call.js';

export function bindingCallerOf({ caller, server }: Call): BindingCaller {
  const { authorization, headers: credentials } = caller.grant;
  return { authorization, credentials, headers: caller.headers, limits: server.settings.limits };
}

/** The call's arguments as the parts of a request. Rejects as `Signature.bind` does. */
export function bindCall(call: Call): Promise<BoundArguments | Failure> {
  const { signature, options } = call.entry;
  const bound = signature.bind(call.args, bindingCallerOf(call));
  return 'fixed' in options ? inTime(call, 'fixed', bound) : bound;
}

/** Waits for one of the app's own functions no longer than for its route, or than the caller stays. */
export function inTime<T>(
  { entry, caller, server }: Call,
  option: 'fixed' | 'confirm',
  pending: Promise<T>,
): Promise<T | Failure> {
  const timeoutMs = entry.options.timeoutMs ?? server.settings.limits.timeoutMs;
  let timer: NodeJS.Timeout | undefined;
  const givenUp = new Promise<Failure>((resolve) => {
    timer = setTimeout(() => {
      const message = `The tool's \`${option}\` function gave no answer within timeoutMs (${timeoutMs} ms). Nothing was run.`;
      resolve(Failure.of(504, 'timeout', message));
    }, timeoutMs);
    caller.cancellation.onCancel(() =>
      resolve(Failure.of(499, 'cancelled', 'The call was cancelled. Nothing was run.')),
    );
  });
  return Promise.race([pending, givenUp]).finally(() => clearTimeout(timer));
}
