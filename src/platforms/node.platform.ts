import { IncomingMessage } from 'node:http';
import { getRequestClass } from '../nest/container.js';
import { MiddlewarePlatform, type RouteFunction, type Method } from './middleware.platform.js';
import { isNested, NESTED_QUERY, type RouterTraits } from './platform.interface.js';

/** `@nestjs/platform-node`. */
export class NodePlatform extends MiddlewarePlatform {
  traits(): RouterTraits {
    return { ordered: false, caseSensitive: true };
  }

  parsesNestedQueries(): boolean {
    const { prototype } = getRequestClass(this.adapter) ?? IncomingMessage;
    return isNested(Object.create(prototype, { url: { value: `/?${NESTED_QUERY}` } }).query);
  }

  // Its router prefers a literal path to a wildcard, wherever that was declared.
  protected addRoute(path: string, methods: readonly Method[], handler: RouteFunction): void {
    for (const method of methods) this.adapter[method](path, handler);
  }
}
