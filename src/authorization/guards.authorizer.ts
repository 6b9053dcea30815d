import type { CanActivate, Type } from '@nestjs/common';
import { ConfigurationError } from '../common/configuration.error.js';
import { isRecord } from '../common/is-record.js';
import { nameOf } from '../common/name-of.js';
import type {
  Authorizer,
  McpAuthorizationContext,
  McpDecision,
  McpRefine,
} from '../interfaces/authorization.interface.js';
import { findGuard } from '../nest/find-guard.js';
import { runGuard } from '../nest/guards.js';
import type { Providers, Resolver } from '../nest/providers.js';
import { ANONYMOUS } from './grant.js';
import { PREPARE, scopesOf } from './ready-made.js';

type Guard = Type<CanActivate> | CanActivate;

const canActivate = (value: unknown): boolean =>
  isRecord(value) && typeof value.canActivate === 'function';

// A class may have `canActivate` as a property of its instances.
const isGuard = (value: unknown): value is Guard =>
  typeof value === 'function'
    ? canActivate(value.prototype) || /^class\b/.test(String(value))
    : canActivate(value);

/** A guard that sets no user, as for an API key, admits a caller with no identity of their own. */
function subjectOf(user: unknown): string {
  const id = isRecord(user) ? (user.sub ?? user.id ?? user.userId ?? user._id) : user;
  // As text, two binary ids could be the same.
  if (Buffer.isBuffer(id)) return id.toString('hex') || ANONYMOUS;
  const isPrintable = ['string', 'number', 'bigint'].includes(typeof id) || isRecord(id);
  const subject = isPrintable ? (id as string).toString() : '';
  return subject === '' || subject === '[object Object]' ? ANONYMOUS : subject;
}

export function createGuardsAuthorizer(items: readonly (Guard | McpRefine)[]): Type<Authorizer> {
  const last = items.at(-1);
  const refine = typeof last === 'function' && !isGuard(last) ? last : undefined;
  const guards = refine ? items.slice(0, -1) : items;
  if (guards.length === 0 || !guards.every(isGuard)) {
    throw new ConfigurationError([
      'McpAuthorizer.fromGuards() takes one or more guards, and then at most one function. Check for a circular import.',
    ]);
  }

  class GuardsAuthorizer {
    private resolvers: Resolver<CanActivate>[] | undefined;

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
        if (!(await runGuard(guard, [request, response], GuardsAuthorizer, authorize as never)))
          return false;
      }
      const claims = isRecord(request.user) ? request.user : {};
      const decision = { subject: subjectOf(request.user), scopes: scopesOf(claims), claims };
      return refine ? refine(decision, context) : decision;
    }
  }
  // A snapshot holds an authorizer by name, and so notices when a guard is taken out.
  const name = `fromGuards(${guards.map(nameOf).join(', ')})`;
  return Object.defineProperty(GuardsAuthorizer, 'name', { value: name });
}
