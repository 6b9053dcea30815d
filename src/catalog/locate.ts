import { ConfigurationError } from '../common/configuration.error.js';
import { hasOwnRoute, PRIVATE_PATH } from '../dispatch/handler-marks.js';
import { readHandlerParameters } from '../nest/handler-parameters.js';
import { findOtherTransport, isSse } from '../nest/metadata.js';
import { appWidePath, type Route } from '../nest/routes.js';
import { checkOptions } from '../options/check-options.js';
import { OPTION_RULES } from '../options/entry-rules.js';
import { Target } from '../routing/target.js';
import type { AppView, Located } from './catalog.interface.js';
import type { Candidate } from './discover.js';
import { isSelectiveFor } from './middleware-paths.js';

function refuse(clause: string): never {
  throw new ConfigurationError([clause]);
}

/** Returns why no call can use this route, and how to fix that, or else `undefined`. */
function findObstacle({ type, methodName }: Route, isRouteTool: boolean): string | undefined {
  const isUpload = readHandlerParameters(type, methodName).some(({ kind }) =>
    kind.startsWith('file'),
  );
  if (isUpload && !isRouteTool) {
    return 'it takes a file, which only a tool with a route can be sent. Give it @Post() and @McpTool().';
  }
  if (isSse(type.prototype[methodName])) {
    return 'it is an @Sse() stream, and a call has one answer. Leave it out, or add a route that returns the events so far.';
  }
  return undefined;
}

/**
 * Finds a candidate's routes: one for each path at which its controller is mounted. `privateId` is
 * unique in the app, and goes into the path of a handler that is not in a controller.
 */
export function locate(
  candidate: Candidate,
  { routes: table, config, middlewarePaths = [] }: AppView,
  privateId: number,
): Located[] {
  const { kind, label, options, owner, type, methodName } = candidate;
  const problems = checkOptions(options, OPTION_RULES[kind]);
  if (problems.length > 0) throw new ConfigurationError(problems);
  if (!owner) {
    refuse(
      `it is not mounted: no module of the app holds ${type?.name}. Add it to a module's \`controllers\` or \`providers\`.`,
    );
  }
  const declared: unknown = type.prototype[methodName];
  if (typeof declared !== 'function')
    refuse('the class has no such method. Name one of its routes.');

  const standalone = !hasOwnRoute(declared);
  const transport = standalone && findOtherTransport(type, methodName);
  if (transport) {
    refuse(
      `it belongs to ${transport}. A call is an HTTP request, so guards and decorators that are written for that transport would not protect it. Expose a controller's route, or a method of a plain provider, that calls the same service.`,
    );
  }
  if (standalone && candidate.mustBeRoute) {
    refuse(
      'it is not mounted: it has no route. Add @Get() or the like, or expose it with @McpTool().',
    );
  }
  if (!standalone && owner.kind !== 'controller') {
    refuse(
      `it is not mounted: it has a route, but ${type.name} is a provider. Move the class to \`controllers\`.`,
    );
  }

  const routes =
    owner.kind === 'controller'
      ? table.findRoutes(type, methodName).filter((one) => one === (candidate.route ?? one))
      : [privateRoute(candidate, appWidePath(config, `${PRIVATE_PATH}/${privateId}`))];
  if (routes.length === 0)
    refuse('it is not mounted at any path. Give it and its controller a path.');

  return (standalone ? routes.slice(0, 1) : routes).map((route) => {
    if (table.isPattern(route)) {
      refuse(
        `its path, ${route.path}, is a regular expression that no URL can be made from. Put a plain path first in the route's list of paths. It may hold :name, :name?, :name(pattern), :name(*) and *.`,
      );
    }
    const target = new Target(route, table);
    const obstacle =
      findObstacle(route, kind === 'tool' && !standalone) ?? explainUnreachable(target, standalone);
    if (obstacle) refuse(obstacle);
    const hasOwnMiddleware =
      kind !== 'tool' && middlewarePaths.some((bound) => isSelectiveFor(bound, route.path, config));
    return { kind, label, options, owner, target, standalone, hasOwnMiddleware };
  });
}

function explainUnreachable(target: Target, standalone: boolean): string | undefined {
  const [parameter] = target.template.parameters;
  if (parameter) {
    return standalone
      ? `its controller's path or the global prefix has the parameter "${parameter.name}", which a handler with no route cannot fill. Give it a route or, if the parameter is the controller's, move it to a provider.`
      : undefined;
  }
  if (!target.shadows(target.template.fill({}))) return undefined;
  return standalone
    ? 'a catch-all route that is declared earlier takes its requests. Declare that route last, or move this method to a provider.'
    : `another route, or the MCP endpoint, takes ${target.method} ${target.route.path} first. Declare this route before it, or change a path.`;
}

function privateRoute({ type, methodName }: Candidate, path: string): Route {
  return {
    type,
    methodName,
    handler: type.prototype[methodName],
    method: 'POST',
    path,
    ownPath: path,
    version: undefined,
    conditional: false,
  };
}
