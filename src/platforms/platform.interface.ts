import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Reply } from '../common/reply.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { MountableEndpoint } from './endpoint.interface.js';
import type { PageVisit } from './page-visit.js';

/** The methods that the endpoint answers. `OPTIONS` is left to the app, for CORS. */
export const METHODS = ['POST', 'GET', 'DELETE', 'PUT', 'PATCH'] as const;

/** How an adapter's router picks among routes that match. */
export interface RouterTraits {
  /** If true, the route declared first wins. Otherwise the most specific one does. */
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

/**
 * Hides the differences between Nest's HTTP adapters. It is created before the app's `app.use()`.
 */
export interface Platform {
  traits(): RouterTraits;
  /** Runs the app's query parser. */
  parseQuery(query: string): unknown;
  /** Whether the adapter's multipart parser reads `a[b]` as a plain field name. */
  readonly flatForms?: boolean;
  /** Classes for in-process requests, where Node's own would be slower. */
  messageClasses?(): MessageClasses;
  /**
   * Mounts the endpoint after the app's middleware and before its routes. Its body parser is
   * skipped.
   */
  mount(endpoint: MountableEndpoint): void;
  /** Mounts a POST route after the app's middleware and before its routes. */
  mountPrivate(path: string, handler: (...args: unknown[]) => unknown): void;
  /** Mounts a page (GET) and its form (POST) after the app's middleware and before its routes. */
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

/**
 * Whether a URL is at `path`. It runs for every request of the app, so most misses allocate
 * nothing.
 */
export function matchesPath(url: string, path: string): boolean {
  const end = url[path.length] === '/' ? path.length + 1 : path.length;
  return (
    (url.length === end || url[end] === '?') &&
    url.slice(0, path.length).toLowerCase() === path.toLowerCase()
  );
}
