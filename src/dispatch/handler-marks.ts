/* oxlint-disable no-restricted-properties -- The metadata keys here are our own. */
import { unescape } from 'node:querystring';
import { copyMetadata, hasPath } from '../nest/metadata.js';
import type { Route } from '../nest/routes.js';

// Handlers are marked with metadata, because tracing libraries replace a handler with a wrapper and
// copy only its metadata.
const METHOD_NAME = 'nestjs-mcp-controllers:method';
/** Marks a handler whose route exists only for MCP calls, and is closed to the network. */
const PRIVATE = 'nestjs-mcp-controllers:private';

const PRIVATE_SEGMENT = '__mcp';
/** The prefix of private routes. It is deep enough that no `:a/:b` route of the app matches it. */
export const PRIVATE_PATH = `/${PRIVATE_SEGMENT}/-/-/-`;

/** A cache of marked handlers with a public route, which saves REST requests a metadata lookup. */
const ownRoutes = new WeakSet<object>();

export const hasOwnRoute = (handler: object): boolean =>
  hasPath(handler) && !Reflect.hasMetadata(PRIVATE, handler);

/** Returns false if the handler was already marked. */
export function markPrivate(handler: object): boolean {
  const isNew = !Reflect.hasMetadata(PRIVATE, handler);
  Reflect.defineMetadata(PRIVATE, true, handler);
  ownRoutes.delete(handler);
  return isNew;
}

/** Makes a route's handler recognisable. It must run before Nest mounts the route. */
export function markHandler({ type, methodName, handler }: Route): void {
  const declared: object = type.prototype[methodName];
  Reflect.defineMetadata(METHOD_NAME, methodName, declared);
  if (hasOwnRoute(declared)) ownRoutes.add(declared);
  if (handler === declared) return;
  // The instance has its own copy of the method, as after bind(). Without the metadata, that copy
  // would run without its guards and its validation.
  if (Reflect.hasMetadata(PRIVATE, declared)) copyMetadata(declared, handler);
  else Reflect.defineMetadata(METHOD_NAME, methodName, handler);
}

export function isRouteHandler(route: Route, handler: object): boolean {
  return (
    handler === route.handler || Reflect.getMetadata(METHOD_NAME, handler) === route.methodName
  );
}

/** Whether a request has reached a handler that is open only to MCP calls. */
export function isPrivate(handler: object, url: string): boolean {
  if (ownRoutes.has(handler)) return false;
  if (Reflect.hasMetadata(PRIVATE, handler)) return true;
  // A handler that is bound again for each request has no metadata, so go by the URL.
  return !hasPath(handler) && unescape(url).toLowerCase().includes(PRIVATE_SEGMENT);
}
