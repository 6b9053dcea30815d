import type { Caller } from '../authorization/caller.js';
import type { Entry } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { DispatchOutcome } from '../dispatch/collect-response.js';
import type { GuardTrial } from '../dispatch/dispatch.js';
import { toInterruptionFailure } from '../results/call-failures.js';
import { findResponseFailure, intendedStatus } from '../results/response-failure.js';
import { bindCall } from './bind-arguments.step.js';
import { createCall, type Arguments } from './call.js';
import { toDispatchOptions } from './run-handler.js';
import type { Server } from './server.interface.js';

/**
 * Limits concurrency, so that guards that query a database do not exhaust its pool on a long list.
 */
const ITEMS_AT_ONCE = 8;
/** The value for a path parameter that a completion does not know yet. */
const PLACEHOLDER = '-';

/**
 * Keeps the items that the caller could use: those for which a request passes the entry's middleware
 * and guards. No interceptor, pipe or handler runs. This is how `list`, `complete` and
 * subscriptions are guarded.
 */
export async function keepAdmitted<Item>(
  server: Server,
  caller: Caller,
  entry: Entry,
  items: readonly Item[],
  argumentsFor: (item: Item) => Arguments,
): Promise<Item[]> {
  const deadline =
    performance.now() + (entry.options.timeoutMs ?? server.settings.limits.timeoutMs);
  const kept: Item[] = [];
  for (let next = 0; next < items.length && performance.now() < deadline;) {
    const batch = items.slice(next, (next += next === 0 ? 1 : ITEMS_AT_ONCE));
    const trials = await Promise.all(
      batch.map((item) => tryGuards(server, caller, entry, argumentsFor(item))),
    );
    kept.push(...batch.filter((_, at) => trials[at]!.isAdmitted));
    // If nothing has read the item, the verdict holds for all, which spares the app's rate limit.
    // We cannot see what middleware reads, so assume that the route's own middleware does.
    if (next === 1 && !trials[0]!.dependsOnItem && !entry.hasOwnMiddleware)
      return trials[0]!.isAdmitted ? [...items] : [];
  }
  return kept;
}

async function tryGuards(
  server: Server,
  caller: Caller,
  entry: Entry,
  known: Arguments,
): Promise<GuardTrial> {
  const { settings, dispatcher } = server;
  const required = entry.target.template.parameters.filter(({ optional }) => !optional);
  const args = { ...Object.fromEntries(required.map(({ name }) => [name, PLACEHOLDER])), ...known };
  const trial: GuardTrial = { isAdmitted: false, dependsOnItem: false };
  let outcome: DispatchOutcome;
  try {
    const call = await bindCall(createCall(server, caller, entry, { args }));
    outcome = await dispatcher.dispatch({ ...toDispatchOptions(call), trial }, settings);
  } catch (error) {
    // No valid request can be built for this item, so nobody could use it.
    if (error instanceof Failure && error.problems)
      return { isAdmitted: false, dependsOnItem: true };
    throw error;
  }

  if (trial.isAdmitted) return trial;
  // A guard that could not decide must not make the list look shorter than it is.
  if (outcome.kind !== 'response') throw toInterruptionFailure(outcome, entry, settings);
  const status = intendedStatus({ status: outcome.status, cause: outcome.dispatch.thrown?.error });
  if (status === 429 || status >= 500) throw findResponseFailure(outcome, entry, settings)!;
  // If middleware refused, we cannot know whether it read the item, so assume that it did.
  return {
    isAdmitted: false,
    dependsOnItem: trial.dependsOnItem || outcome.dispatch.stage !== 'pinned',
  };
}
