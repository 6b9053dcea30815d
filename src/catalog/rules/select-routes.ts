import { types } from 'node:util';
import type { Type } from '@nestjs/common';
import { ConfigurationError } from '../../common/configuration.error.js';
import { omitUndefined, isRecord } from '../../common/objects.js';
import { hasOwnRoute } from '../../dispatch/handler-marks.js';
import type { McpRoute, McpRouteRule } from '../../interfaces/route-rule.interface.js';
import type { McpToolOptions } from '../../interfaces/tool-options.interface.js';
import { listModuleControllers, listControllers } from '../../nest/container.js';
import type { Route } from '../../nest/routes.js';
import { callback, checkOptions, listOf, rule } from '../../options/check-options.js';
import type { AppView } from '../catalog.interface.js';
import { metadataReader } from '../describe-entry.js';
import { getCallMethod } from './route-defaults.js';

const RULE_KEYS = {
  from: listOf(
    rule(
      'a controller or a module; look for a circular import',
      (value) => typeof value === 'function' || (isRecord(value) && 'module' in value),
    ),
  ),
  include: callback,
  options: callback,
};

export interface SelectedRoute {
  readonly route: Route;
  readonly options: McpToolOptions;
}

function refuse(...problems: string[]): never {
  throw new ConfigurationError(problems.map((problem) => `routeTools(): ${problem}`));
}

function controllersFor(from: NonNullable<McpRouteRule['from']>, { modules }: AppView): Set<Type> {
  const mounted = new Set(listControllers(modules));
  return new Set(
    from.flatMap((item) => {
      const type = typeof item === 'function' ? item : item.module;
      if (mounted.has(type)) return type;
      const own = listModuleControllers(modules, type);
      if (own?.length) return own;
      return refuse(
        own
          ? `\`from\` lists ${type.name}, which has no controllers of its own. List the modules that hold them.`
          : `\`from\` lists ${type.name}, which is no controller or module of the app. Import it, or remove it from the list.`,
      );
    }),
  );
}

/**
 * Runs one of a rule's functions. It refuses a promise, which is truthy and would expose every
 * route.
 */
function ask(name: 'include' | 'options', routeRule: McpRouteRule, route: McpRoute): unknown {
  const label = `${route.controller.name}.${route.handler}`;
  let answer: unknown;
  try {
    answer = routeRule[name]?.(route);
  } catch (error) {
    refuse(`\`${name}\` threw for ${label} (${String(error)}). Make it answer for every route.`);
  }
  if (types.isPromise(answer)) {
    answer.catch(() => {});
    refuse(`\`${name}\` gave a promise for ${label}. Make it synchronous.`);
  }
  if (name === 'options' && answer && !isRecord(answer))
    refuse(`\`options\` gave no object for ${label}. Return the tool's options.`);
  return answer;
}

/** The routes that one `routeTools()` selects: one for each place where a method is mounted. */
export function selectRoutes(routeRule: McpRouteRule, app: AppView): SelectedRoute[] {
  const problems = checkOptions(routeRule ?? {}, RULE_KEYS);
  if (problems.length > 0) refuse(...problems);
  if (!routeRule?.from && !routeRule?.include)
    refuse('it needs `from` or `include`. To expose every route, write `include: () => true`.');
  const controllers = routeRule.from && controllersFor(routeRule.from, app);

  return app.routes.routes.flatMap((route) => {
    const { type, methodName, path } = route;
    if (controllers?.has(type) === false || !hasOwnRoute(type.prototype[methodName])) return [];
    if (!app.routes.findRoutes(type, methodName).includes(route)) return [];
    const seen = Object.freeze({
      method: getCallMethod(route),
      path,
      controller: type,
      handler: methodName,
      getMetadata: metadataReader(type, methodName),
    });
    if (routeRule.include && !ask('include', routeRule, seen)) return [];
    return {
      route,
      options: omitUndefined((ask('options', routeRule, seen) || {}) as McpToolOptions),
    };
  });
}
