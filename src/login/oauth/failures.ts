import type { errors, KoaContextWithOIDC, Provider } from 'oidc-provider';
import { isLoopback } from '../../common/is-loopback.js';
import { logError } from '../../common/log-error.js';
import { isRecord } from '../../common/objects.js';
import { StoreUnavailableError } from '../../store/store-unavailable.error.js';
import { isThrottled } from '../app-answers.js';
import type { LoginParts } from '../login-parts.interface.js';
import { MESSAGES, type PageWriter } from '../pages/page-writer.js';
import { ROUTES } from '../paths.js';
import { RATE_WINDOW_MS, type Rate, type RateLimits } from '../rate-limits.js';

/** Runs around oidc-provider's own routes. `context.oidc` is set once one of them has begun. */
export type Middleware = (context: KoaContextWithOIDC, next: () => Promise<void>) => Promise<void>;

export class RateLimitError extends Error {}

/** Counts a request against its address, and throws `RateLimitError` past the limit. */
export async function limitByAddress(
  { req }: KoaContextWithOIDC,
  rates: RateLimits,
  rate: Rate,
): Promise<void> {
  if (!(await rates.allows(rate, rates.addressFor(req)))) throw new RateLimitError();
}

// oidc-provider's own descriptions. It gives both errors the code `invalid_client`.
const FETCH_FAILED = 'client_id metadata document fetch failed';
const UNKNOWN_CLIENT = 'client is invalid';

const CLIENT_UNREADABLE = "The client's metadata document or keys cannot be read right now.";

/**
 * Answers 429 and 503 with `temporarily_unavailable`. After the `server_error` or `invalid_client`
 * that oidc-provider would give, a client starts a new login or throws its tokens away.
 */
export function answerFailures(provider: Provider, { settings, pages }: LoginParts): Middleware {
  const authorization = new URL(settings.issuer).pathname + ROUTES.authorization;
  provider.on('server_error', (context, error) => void (context.state.failure = error));
  // We log failures ourselves. Koa would log only that a client has hung up.
  provider.silent = true;

  async function answer(context: KoaContextWithOIDC, status: number, message: string) {
    const error = status === 500 ? 'server_error' : 'temporarily_unavailable';
    context.remove('location');
    context.status = status;
    if (status === 429) context.set('retry-after', String(RATE_WINDOW_MS / 1000));
    if (context.path.startsWith(authorization)) return sendPage(context, pages, message);
    context.type = 'json';
    context.body = { error, error_description: message };
  }

  return async (context, next) => {
    await next().catch((error: unknown) => void (context.state.failure = error));
    const { failure } = context.state;
    if (failure instanceof RateLimitError) return answer(context, 429, MESSAGES.tooMany);
    if (failure) {
      logError('The login failed', failure);
      return failure instanceof StoreUnavailableError || isThrottled(failure)
        ? answer(context, 503, MESSAGES.unavailable)
        : answer(context, 500, MESSAGES.failed);
    }
    // A browser has been given its own error page already.
    if (context.status < 400 || context.path.startsWith(authorization)) return;
    const description = isRecord(context.body) ? context.body.error_description : undefined;
    if (context.state.hasFetchFailed || description === FETCH_FAILED)
      return answer(context, 503, CLIENT_UNREADABLE);
  };
}

/**
 * Anyone can register a site, so sending an error there before the user has seen a page would make
 * the app an open redirector. Such an error is shown instead.
 */
export function preventOpenRedirect(
  { oidc }: KoaContextWithOIDC,
  error: errors.OIDCProviderError,
): void {
  const target = URL.parse(String(oidc.params?.redirect_uri));
  const isLocal = target?.protocol === 'http:' && isLoopback(target.hostname);
  if (oidc.route === 'authorization' && !isLocal) error.allow_redirect = false;
}

/** For an error that cannot be sent back to the client. */
export function sendErrorPage(
  context: KoaContextWithOIDC,
  pages: PageWriter,
  error: string,
  description: string | undefined,
): Promise<void> {
  // oidc-provider has set 303 for an error that it meant to send on.
  context.status = Math.max(context.status, 400);
  return sendPage(context, pages, explainError(context, description ?? error));
}

function explainError({ oidc }: KoaContextWithOIDC, reason: string): string {
  if (oidc.route === 'resume') return MESSAGES.expired;
  // A host goes on using the client ID that it has saved, so trying again would not help.
  if (reason === UNKNOWN_CLIENT) return MESSAGES.unknownClient;
  if (reason === FETCH_FAILED) return MESSAGES.fetchFailed;
  return `The application that sent you here made a request that cannot be used: ${reason}.`;
}

async function sendPage(
  context: KoaContextWithOIDC,
  pages: PageWriter,
  message: string,
): Promise<void> {
  const { headers, body } = await pages.error(context.status, message);
  context.set(headers);
  context.body = body;
}
