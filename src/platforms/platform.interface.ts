import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Reply } from '../common/reply.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { MountableEndpoint } from './endpoint.interface.js';
import type { PageVisit } from './page-visit.js';

/** The methods that the endpoint answers. `OPTIONS` is the app's, for CORS. */
export const METHODS = ['POST', 'GET', 'DELETE', 'PUT', 'PATCH'] as const;

/** How an adapter's router picks among routes that match. */
export interface RouterTraits {
  /** The first declared wins. Otherwise the most specific does. */
  readonly ordered: boolean;
  readonly caseSensitive: boolean;
  /** Whether a route's path is a regular expression, as it is in Express 4. */
  readonly regexPaths?: boolean;
}

/** The classes of an adapter's requests and responses. */
export interface MessageClasses {
  readonly Request: new (socket: Socket) => IncomingMessage;
  readonly Response: new (request: IncomingMessage) => ServerResponse;
}

/** Node's own request, with its body unread, and `ip` under the app's trust-proxy setting. */
export type EarlyRequest = IncomingMessage & McpRequest;

/** Everything in which Nest's HTTP adapters differ. It is made before the app's own `app.use()`. */
export interface Platform {
  traits(): RouterTraits;
  /** Whether the app's query parser reads `a[b]=c` as an object. */
  parsesNestedQueries(): boolean;
  /** Its parser of forms reads `a[b]` as a plain name. */
  readonly flatForms?: boolean;
  /** Classes for in-process requests, where Node's own would be slower. */
  messageClasses?(): MessageClasses;
  /** After the app's middleware, ahead of its routes, and out of reach of its body parser. */
  mount(endpoint: MountableEndpoint): void;
  /** A POST route after the app's middleware and ahead of its routes. */
  mountPrivate(path: string, handler: (...args: unknown[]) => unknown): void;
  /** A page and its form, after the app's middleware and ahead of its routes. */
  mountPage(path: string, answer: (visit: PageVisit) => Promise<Reply>): void;
  /**
   * Answers the requests that match, ahead of all the app's middleware and hooks. Every request is
   * tested, in-process ones too. Under Fastify's `inject()` it applies only where no route does,
   * and after the app's `onRequest` hooks. Neither function may throw.
   */
  answerFirst(
    matches: (request: IncomingMessage) => boolean,
    answer: (request: EarlyRequest, response: ServerResponse) => void,
  ): void;
  /** Resolves once the adapter can serve a request without listening. */
  ready(): Promise<void>;
}

export const NESTED_QUERY = 'a[b]=c';
export const isNested = (query: unknown): boolean =>
  typeof (query as { a?: unknown } | undefined)?.a === 'object';

/** Whether a URL is the endpoint's. Every request of the app asks, so a miss makes no new string. */
export function isAt(url: string, path: string): boolean {
  const end = url[path.length] === '/' ? path.length + 1 : path.length;
  return (
    (url.length === end || url[end] === '?') &&
    url.slice(0, path.length).toLowerCase() === path.toLowerCase()
  );
}
