import { HttpException, Logger, type CanActivate, type Type } from '@nestjs/common';
import { getClassName } from '../common/classes.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { isRecord } from '../common/objects.js';
import type {
  Authorizer,
  McpAuthorizationContext,
  McpDecision,
  McpRefine,
} from '../interfaces/authorization.interface.js';
import { findGuard } from '../nest/find-guard.js';
import { getRefusalStatus, isTemporaryError, runGuard } from '../nest/guards.js';
import type { Providers, Resolver } from '../nest/providers.js';
import { ANONYMOUS } from './grant.js';
import { AuthorizationUnavailableError, PREPARE, readScopes } from './ready-made.js';

type Guard = Type<CanActivate> | CanActivate;

const canActivate = (value: unknown): boolean =>
  isRecord(value) && typeof value.canActivate === 'function';

// A class may have `canActivate` as a property of its instances.
const isGuard = (value: unknown): value is Guard =>
  typeof value === 'function'
    ? canActivate(value.prototype) || /^class\b/.test(String(value))
    : canActivate(value);

export function createGuardsAuthorizer(items: readonly (Guard | McpRefine)[]): Type<Authorizer> {
  const last = items.at(-1);
  const refine = typeof last === 'function' && !isGuard(last) ? last : undefined;
  const guards = refine ? items.slice(0, -1) : items;
  if (guards.length === 0 || !guards.every(isGuard)) {
    throw new ConfigurationError([
      'McpAuthorizer.fromGuards() takes one or more guards, and then at most one function. Check for a circular import.',
    ]);
  }

  const names = guards.map(getClassName).join(', ');

  class GuardsAuthorizer {
    private resolvers: Resolver<CanActivate>[] | undefined;
    private hasWarned = false;

    async [PREPARE](providers: Providers): Promise<void> {
      this.resolvers = await Promise.all(
        (guards as Guard[]).map(async (guard) =>
          typeof guard === 'function' ? findGuard(guard, providers) : () => guard,
        ),
      );
    }

    async authorize(context: McpAuthorizationContext): Promise<McpDecision> {
      const { request, response } = context;
      const { authorize } = this as { authorize: unknown };
      for (const resolve of this.resolvers!) {
        const guard = await resolve(request);
        const verdict = runGuard(guard, [request, response], GuardsAuthorizer, authorize as never);
        if (!(await verdict.catch(rethrowAsDenial))) return false;
      }
      const claims = isRecord(request.user) ? request.user : {};
      const decision = { subject: readSubject(request.user), scopes: readScopes(claims), claims };
      const refined = refine ? await refine(decision, context) : decision;
      if (decision.subject === ANONYMOUS && refined && refined.subject === ANONYMOUS)
        this.warnOnce(claims);
      return refined;
    }

    private warnOnce(user: Record<string, unknown>): void {
      if (this.hasWarned || Object.keys(user).length === 0) return;
      this.hasWarned = true;
      new Logger('McpModule').warn(anonymousUserWarning(user, names));
    }
  }
  // A snapshot records the authorizer's name, so listing the guards in it makes a removed one show.
  const name = `fromGuards(${names})`;
  return Object.defineProperty(GuardsAuthorizer, 'name', { value: name });
}

/**
 * The app's exception filters do not run for the endpoint, so map a guard's error to a status here.
 */
function rethrowAsDenial(error: unknown): never {
  if (isTemporaryError(error))
    throw new AuthorizationUnavailableError('A guard refused with 429 or 503.', { cause: error });
  const status = getRefusalStatus(error);
  throw status ? new HttpException('Refused by a guard.', status) : error;
}

const ID_KEYS = ['sub', 'id', 'userId', '_id'];

const findIdKey = (user: Record<string, unknown>): string | undefined =>
  ID_KEYS.find((key) => user[key] !== undefined && user[key] !== null);

/** The subject for `request.user`. With no user or no id, as for an API key, it is `ANONYMOUS`. */
function readSubject(user: unknown): string {
  const id = isRecord(user) ? user[findIdKey(user) ?? 'id'] : user;
  // Use hex: two different binary ids could decode to the same text.
  if (Buffer.isBuffer(id)) return id.toString('hex') || ANONYMOUS;
  const isPrintable = ['string', 'number', 'bigint'].includes(typeof id) || isRecord(id);
  const subject = isPrintable ? (id as string).toString() : '';
  return subject === '' || subject === '[object Object]' ? ANONYMOUS : subject;
}

/** The warning for a `request.user` that has no id. It quotes keys, never values. */
function anonymousUserWarning(user: Record<string, unknown>, guards: string): string {
  const paths = Object.entries(user).flatMap(([key, inner]) => {
    const idKey = /^\w+$/.test(key) && isRecord(inner) && findIdKey(inner);
    return idKey ? `${key}.${idKey}` : [];
  });
  const path = paths.find((one) => /user/i.test(one)) ?? paths[0] ?? 'yourIdField';
  return (
    `The guards set a request.user that has no ${ID_KEYS.join(', ')}, so every caller is "${ANONYMOUS}": ` +
    'rate limits count by address, and approvals and MCP sessions go by credential. Name the subject: ' +
    `McpAuthorizer.fromGuards(${guards}, (decision) => ({ ...decision, subject: String((decision.claims as any).${path}) }))`
  );
}
