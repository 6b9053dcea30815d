// A notification tells that a record exists and when it changes. So a caller may subscribe only to
// what they could read, and a URI that they could not read is treated like an unknown one.

import type { Caller } from '../authorization/caller.js';
import { findResource } from '../authorization/find-resource.js';
import { Failure } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import { keepAdmitted } from '../invocation/keep-admitted.js';
import type { Server } from '../invocation/server.interface.js';
import { toFailure } from '../results/call-failures.js';
import { intendedStatus } from '../results/response-failure.js';

/**
 * Whether a URI is visible to the caller, and passes its resource's middleware and guards. It gives
 * a refusal if those could not decide, as when a guard crashes or a rate limit is reached.
 */
export async function maySubscribe(
  server: Server,
  caller: Caller,
  uri: string,
): Promise<boolean | Failure> {
  const match = findResource(server.catalog, caller.grant, uri);
  if (!match) return false;
  const { resource, variables } = match;
  try {
    return (await keepAdmitted(server, caller, resource, [uri], () => variables)).length > 0;
  } catch (error) {
    const failure = toFailure(error, resource, server.settings);
    return Failure.refusal(
      intendedStatus(failure) === 429 ? 429 : 503,
      `Access to a subscribed resource could not be checked: ${failure.message}`,
      { headers: failure.error.headers },
    );
  }
}

/** Removes from a `subscriptions/listen` request, in place, the URIs that the caller may not have. */
export async function dropRefusedUris(
  server: Server,
  caller: Caller,
  listen: unknown,
): Promise<Failure | undefined> {
  const filter = isRecord(listen) && isRecord(listen.params) && listen.params.notifications;
  if (!isRecord(filter) || !Array.isArray(filter.resourceSubscriptions)) return undefined;
  const kept: unknown[] = [];
  for (const uri of new Set<unknown>(filter.resourceSubscriptions)) {
    // Keep what is not a string, so that the SDK reports the request as invalid.
    const verdict = typeof uri !== 'string' || (await maySubscribe(server, caller, uri));
    if (verdict instanceof Failure) return verdict;
    if (verdict) kept.push(uri);
  }
  filter.resourceSubscriptions = kept;
  return undefined;
}
