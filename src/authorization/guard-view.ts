import { exchangeCredentials, forwardHeaders } from '../dispatch/forward-headers.js';
import { leaveRequestScope } from '../nest/providers.js';
import type { Settings } from '../options/settings.js';
import type { Sender } from './caller.js';
import type { Grant } from './grant.js';

/**
 * Makes the request and response that one entry's visibility guards get. They show the caller as a
 * route would see them, and no arguments. What a guard sets on them stays there.
 */
export function guardViews(
  sender: Sender,
  grant: Grant,
  { dropHeaders }: Settings,
): () => [request: object, response: object] {
  const headers = forwardHeaders(sender.headers, dropHeaders);
  exchangeCredentials(headers, grant.headers);
  // Adapters have getters for some of these, which an assignment would not get past.
  const slot = (value?: unknown): PropertyDescriptor => ({ value, writable: true });
  const base: object = Object.create(sender.request, {
    user: slot(sender.request.user),
    headers: slot(),
    params: slot(),
    query: slot(),
    body: slot(),
  });
  leaveRequestScope(base);
  const response = inert(sender.response as object);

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

/** A guard may answer or redirect as it refuses, and must not do so for the MCP request. */
function inert(response: object): object {
  const view: object = new Proxy(
    {},
    {
      get(_, key) {
        const value = (response as Record<PropertyKey, unknown>)[key];
        if (key === 'raw') return value && inert(value);
        return typeof value === 'function' ? () => view : value;
      },
    },
  );
  return view;
}
