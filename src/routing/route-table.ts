import { VERSION_NEUTRAL, type Type, type VersioningOptions } from '@nestjs/common';
import type { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { mountsBySpecificity, scanRoutes, type Route } from '../nest/routes.js';
import type { RouterTraits } from '../platforms/platform.interface.js';
import { compareSpecificity, mayOverlap, toRegExp } from './path-shape.js';
import { hasOperators, PathTemplate, type PathShape } from './path-template.js';

/** The literal text at the start of a path: `/users/` for `/users/:id`. */
const getLiteralPrefix = (path: string): string => /^[\w/-]*/.exec(path)![0].toLowerCase();

/** Every route of the app's controllers, in the order in which Nest mounts them. */
export class RouteTable {
  readonly routes: Route[] = [];
  readonly versioning: VersioningOptions | undefined;
  /** For each controller method, its first route at each place where the controller is mounted. */
  private readonly mounts = new Map<Type, Map<string, Route[]>>();
  private readonly endpoints: string[] = [];
  private readonly traits: RouterTraits;
  private readonly prefixes: readonly string[];

  constructor(
    modules: ModulesContainer,
    private readonly config: ApplicationConfig,
    router: { traits(): RouterTraits } | undefined,
  ) {
    this.versioning = config.getVersioning();
    this.traits = router?.traits() ?? { ordered: true, caseSensitive: false };
    for (const routes of scanRoutes(modules, config)) this.addController(routes);
    this.prefixes = this.routes.map(({ path }) => getLiteralPrefix(path));
  }

  findRoutes(type: Type, methodName: string): readonly Route[] {
    return this.mounts.get(type)?.get(methodName) ?? [];
  }

  /** Whether the route's path is a regular expression, from which no URL can be built. */
  isPattern({ path }: Route): boolean {
    return Boolean(this.traits.regexPaths) && hasOperators(path);
  }

  addEndpoint(path: string): void {
    this.endpoints.push(path);
  }

  /**
   * Returns a test for this route's URL paths: would another route or an MCP endpoint match first?
   */
  createShadowTest(route: Route, method: string): (path: string) => boolean {
    const { ordered, caseSensitive } = this.traits;
    const bySpecificity = !ordered || mountsBySpecificity(this.config);
    const ownIndex = this.routes.indexOf(route);
    const own = new PathTemplate(route.path).shapes;
    const ownPrefix = getLiteralPrefix(route.path);
    const methods = [method, 'ALL', ordered && method === 'HEAD' && 'GET'];

    const rivals: PathShape[] = [];
    this.prefixes.forEach((prefix, index) => {
      // This rules out nearly every pair of routes, before any path is parsed.
      if (!prefix.startsWith(ownPrefix) && !ownPrefix.startsWith(prefix)) return;
      const other = this.routes[index]!;
      const sameHandler = other.type === route.type && other.methodName === route.methodName;
      if (
        sameHandler ||
        !methods.includes(other.method) ||
        other.conditional ||
        !this.serves(other, route)
      )
        return;
      const wins = (shape: PathShape, mine: PathShape): boolean => {
        const order = bySpecificity ? compareSpecificity(shape, mine) : 0;
        return order < 0 || (order === 0 && ordered && index < ownIndex);
      };
      for (const shape of new PathTemplate(other.path).shapes) {
        if (own.some((mine) => mayOverlap(shape, mine) && wins(shape, mine))) rivals.push(shape);
      }
    });
    const endpoints = this.endpoints.flatMap((path) => new PathTemplate(path).shapes);
    const patterns = [
      ...rivals,
      ...endpoints.filter((shape) => own.some((mine) => mayOverlap(shape, mine))),
    ].map((shape) => toRegExp(shape, caseSensitive));

    // Express matches the path as it was sent; the other routers decode it first.
    return (path) => patterns.some((pattern) => pattern.test(ordered ? path : decodeURI(path)));
  }

  /** Whether `other` would accept a request for the API version of `route`. */
  private serves(other: Route, route: Route): boolean {
    const versions = [other.version ?? VERSION_NEUTRAL].flat();
    const asked = [route.version ?? VERSION_NEUTRAL].flat()[0]!;
    return versions.includes(asked) || (other.version ?? VERSION_NEUTRAL) === VERSION_NEUTRAL;
  }

  private addController(routes: readonly Route[]): void {
    this.routes.push(...routes);
    const mounted = new Set<string>();
    for (const route of routes) {
      const { type, methodName, path } = route;
      if (mounted.has(methodName)) continue;
      mounted.add(methodName);
      const earlier = this.findRoutes(type, methodName);
      if (earlier.some((one) => one.path === path)) continue;
      this.mounts.set(
        type,
        (this.mounts.get(type) ?? new Map()).set(methodName, [...earlier, route]),
      );
    }
  }
}
