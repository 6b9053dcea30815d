import type { Denial, Named } from '../authorization/authorize.js';
import { getAccount, type Caller, type Sender } from '../authorization/caller.js';
import type { Grant } from '../authorization/grant.js';
import { buildChallenge } from '../authorization/oauth.js';
import { Failure, INTERNAL_ERROR } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { TIMED_OUT, within } from '../common/within.js';
import { watchAppSession } from '../platforms/app-session.js';
import { Holdings, maxBatchBytes } from '../quota/holdings.js';
import {
  checkVisibility,
  checkScopes,
  countMessages,
  countRefusal,
  findNamedEntry,
} from './access.js';
import type { Server } from './server.interface.js';

const MAX_SUBSCRIPTIONS = 100;
const MIXED = Failure.refusal(
  403,
  'The items of this request are authorized differently. Send them one by one.',
);
const DENIALS = {
  401: 'Unauthorized',
  403: 'Forbidden',
  500: 'Internal server error',
  503: 'The credentials cannot be checked right now. Try again later.',
};

/**
 * Authorizes a request, and turns its `Sender` into a `Caller`. `messages` holds the entries that
 * each of its messages asks for. The rate limit and scopes are checked here, before `invoke`,
 * because only now can the whole request still be answered with HTTP 429 or 403.
 */
export async function admit(
  server: Server,
  sender: Sender,
  messages: readonly Named[][],
): Promise<Caller | Failure> {
  const named = messages.length === 1 ? messages[0]! : messages.flat();
  const isTooMany = named.length > Math.max(MAX_SUBSCRIPTIONS, messages.length);

  const releaseSession = watchAppSession(sender.request);
  let grant = await decide(server, sender, isTooMany ? [{}] : named);
  if (grant instanceof Failure) return grant;
  if (releaseSession) await releaseSession();
  if (server.createVisibilityCheck)
    grant = grant.withVisibilityCheck(server.createVisibilityCheck(sender, grant));
  const holdings = new Holdings(
    getAccount({ grant, request: sender.request, headers: sender.headers }, server.settings),
    messages.length > 1 ? maxBatchBytes(server.settings.limits) : Infinity,
  );
  // Node 20 would give each `{ ...sender, grant }` a hidden class of its own.
  const caller = Object.assign({}, sender, { grant, named, holdings });

  const throttled = server.rateLimiter && (await countMessages(server, caller, messages.length));
  if (throttled) return throttled;
  if (isTooMany)
    return Failure.refusal(
      400,
      `One request may subscribe to at most ${MAX_SUBSCRIPTIONS} resources.`,
    );
  for (const one of named) {
    if (caller.grant.needsVisibilityCheck) await checkVisibility(server, caller.grant, one);
    const refusal = checkScopes(server, caller, findNamedEntry(server, caller.grant, one));
    if (refusal) return refusal;
  }
  return caller;
}

/**
 * Asks the authorizer about each named entry, within `limits.timeoutMs`. All decisions must be
 * equal.
 */
async function decide(
  server: Server,
  sender: Sender,
  named: readonly Named[],
): Promise<Grant | Failure> {
  const { id, limits } = server.settings;
  const deadline = performance.now() + limits.timeoutMs;
  let grant: Grant | undefined;
  for (const one of named) {
    const pending = server.authorize(sender, one);
    const decision =
      pending instanceof Promise ? await within(deadline - performance.now(), pending) : pending;
    if (decision === TIMED_OUT) {
      const reason = `The authorizer gave no decision within limits.timeoutMs (${limits.timeoutMs} ms).`;
      logError(`The MCP server "${id}" refused a request`, reason);
      return Failure.refusal(503, `${reason} Try again later.`);
    }
    if (typeof decision === 'number') return deny(server, sender, decision);
    if (grant && !grant.equals(decision))
      return (await countRefusal(server, sender.request)) ?? MIXED;
    grant = decision;
  }
  return grant!;
}

async function deny(server: Server, { request }: Sender, status: Denial): Promise<Failure> {
  const throttled = status < 500 ? await countRefusal(server, request) : undefined;
  const headers =
    status === 401 ? { 'www-authenticate': buildChallenge(server.settings, request) } : undefined;
  return (
    throttled ??
    Failure.refusal(status, DENIALS[status], {
      headers,
      code: status === 500 ? INTERNAL_ERROR : undefined,
    })
  );
}
