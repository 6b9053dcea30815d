import { VERSION_NEUTRAL, type Type, type VersioningOptions } from '@nestjs/common';
import type { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { mountsBySpecificity, scanRoutes, type Route } from '../nest/routes.js';
import type { RouterTraits } from '../platforms/platform.interface.js';
import { compareSpecificity, mayOverlap, toRegExp } from './path-shape.js';
import { hasOperators, PathTemplate, type PathShape } from './path-template.js';

/** The plain text that a path starts with. */
const stemOf = (path: string): string => /^[\w/-]*/.exec(path)![0].toLowerCase();

/** Every route of the app's controllers, in the order in which Nest mounts them. */
export class RouteTable {
  readonly routes: Route[] = [];
  readonly versioning: VersioningOptions | undefined;
  /** For each method, the first route of each place where its controller is mounted. */
  private readonly mounts = new Map<Type, Map<string, Route[]>>();
  private readonly endpoints: string[] = [];
  private readonly traits: RouterTraits;
  private readonly stems: readonly string[];

  constructor(
    modules: ModulesContainer,
    private readonly config: ApplicationConfig,
    router: { traits(): RouterTraits } | undefined,
  ) {
    this.versioning = config.getVersioning();
    this.traits = router?.traits() ?? { ordered: true, caseSensitive: false };
    for (const routes of scanRoutes(modules, config)) this.addController(routes);
    this.stems = this.routes.map(({ path }) => stemOf(path));
  }

  routesOf(type: Type, methodName: string): readonly Route[] {
    return this.mounts.get(type)?.get(methodName) ?? [];
  }

  /** Whether the route's path is a pattern that no URL can be made from. */
  isPattern({ path }: Route): boolean {
    return Boolean(this.traits.regexPaths) && hasOperators(path);
  }

  addEndpoint(path: string): void {
    this.endpoints.push(path);
  }

  /** Tests a URL path of this route: would another route, or an MCP endpoint, take it first? */
  shadowTest(route: Route, method: string): (path: string) => boolean {
    const { ordered, caseSensitive } = this.traits;
    const bySpecificity = !ordered || mountsBySpecificity(this.config);
    const ownIndex = this.routes.indexOf(route);
    const own = new PathTemplate(route.path).shapes;
    const ownStem = stemOf(route.path);
    const methods = [method, 'ALL', ordered && method === 'HEAD' && 'GET'];

    const rivals: PathShape[] = [];
    this.stems.forEach((stem, index) => {
      // This rules out nearly every pair of routes, before any path is parsed.
      if (!stem.startsWith(ownStem) && !ownStem.startsWith(stem)) return;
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

  /** Whether `other` takes a request that asks for the version of `route`. */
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
      const earlier = this.routesOf(type, methodName);
      if (earlier.some((one) => one.path === path)) continue;
      this.mounts.set(
        type,
        (this.mounts.get(type) ?? new Map()).set(methodName, [...earlier, route]),
      );
    }
  }
}
