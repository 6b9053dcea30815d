import { exchangeCredentials, forwardHeaders } from '../dispatch/forward-headers.js';
import { leaveRequestScope } from '../nest/providers.js';
import type { Settings } from '../options/settings.js';
import type { Sender } from './caller.js';
import type { Grant } from './grant.js';

/**
 * Returns a function that creates the request and response for one entry's visibility guards. The
 * request has the caller's headers and user, but no arguments. Changes to it affect nothing else.
 */
export function createGuardViewFactory(
  sender: Sender,
  grant: Grant,
  { dropHeaders }: Settings,
): () => [request: object, response: object] {
  const headers = forwardHeaders(sender.headers, dropHeaders);
  exchangeCredentials(headers, grant.headers);
  // Adapters define some of these as getters, which a plain assignment cannot override.
  const slot = (value?: unknown): PropertyDescriptor => ({ value, writable: true });
  const base: object = Object.create(sender.request, {
    user: slot(sender.request.user),
    headers: slot(),
    params: slot(),
    query: slot(),
    body: slot(),
  });
  leaveRequestScope(base);
  const response = makeInert(sender.response as object);

  return () => [
    Object.assign(Object.create(base), {
      headers: { ...headers },
      params: {},
      query: {},
      body: {},
    }),
    response,
  ];
}

/** A response whose methods do nothing, since a guard that refuses may also answer or redirect. */
export function makeInert(response: object): object {
  const view: object = new Proxy(
    {},
    {
      get(_, key) {
        const value = (response as Record<PropertyKey, unknown>)[key];
        if (key === 'raw') return value && makeInert(value);
        return typeof value === 'function' ? () => view : value;
      },
    },
  );
  return view;
}
