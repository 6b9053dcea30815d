/* oxlint-disable no-restricted-properties -- The metadata keys here are our own. */
import { unescape } from 'node:querystring';
import { copyMetadata, hasPath } from '../nest/metadata.js';
import type { Route } from '../nest/routes.js';

// Tracing libraries mount a wrapper in a handler's place, and copy its metadata and nothing else.
const METHOD_NAME = 'nestjs-mcp-controllers:method';
/** Marks a handler that has a route only so that calls can reach it. */
const PRIVATE = 'nestjs-mcp-controllers:private';

const PRIVATE_SEGMENT = '__mcp';
/** Deep enough that no `:a/:b` route of the app matches it first. */
export const PRIVATE_PATH = `/${PRIVATE_SEGMENT}/-/-/-`;

/** The marked handlers that have a route of their own, so that a REST request reads no metadata. */
const ownRoutes = new WeakSet<object>();

export const hasOwnRoute = (handler: object): boolean =>
  hasPath(handler) && !Reflect.hasMetadata(PRIVATE, handler);

/** Gives false for a handler that is marked already. */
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
  // An instance's own copy, as from bind(), would run without its guards and its validation.
  if (Reflect.hasMetadata(PRIVATE, declared)) copyMetadata(declared, handler);
  else Reflect.defineMetadata(METHOD_NAME, methodName, handler);
}

export function isHandlerOf(route: Route, handler: object): boolean {
  return (
    handler === route.handler || Reflect.getMetadata(METHOD_NAME, handler) === route.methodName
  );
}

/** Whether a request has come to a handler that only calls may reach. */
export function isPrivate(handler: object, url: string): boolean {
  if (ownRoutes.has(handler)) return false;
  if (Reflect.hasMetadata(PRIVATE, handler)) return true;
  // A handler that is bound anew for each request has no metadata at all.
  return !hasPath(handler) && unescape(url).toLowerCase().includes(PRIVATE_SEGMENT);
}
