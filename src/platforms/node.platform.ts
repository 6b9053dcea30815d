import { IncomingMessage } from 'node:http';
import { getRequestClass } from '../nest/container.js';
import { MiddlewarePlatform, type RouteFunction, type Method } from './middleware.platform.js';
import type { RouterTraits } from './platform.interface.js';

/** `@nestjs/platform-node`. */
export class NodePlatform extends MiddlewarePlatform {
  traits(): RouterTraits {
    return { ordered: false, caseSensitive: true };
  }

  parseQuery(query: string): unknown {
    const { prototype } = getRequestClass(this.adapter) ?? IncomingMessage;
    return Object.create(prototype, { url: { value: `/?${query}` } }).query;
  }

  // Its router prefers a literal path to a wildcard, wherever that was declared.
  protected addRoute(path: string, methods: readonly Method[], handler: RouteFunction): void {
    for (const method of methods) this.adapter[method](path, handler);
  }
}
