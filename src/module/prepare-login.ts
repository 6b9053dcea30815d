import type { McpAuthorizer } from '../authorization/authorizer.js';
import type { Catalog } from '../catalog/catalog.interface.js';
import type { McpStore } from '../interfaces/store.interface.js';
import type { LoginServer } from '../login/login-server.js';
import { isLogin, type McpLogin } from '../login/login.js';
import { isLoginPath } from '../login/paths.js';
import {
  getInstance,
  isSingleton,
  listProviderClasses,
  type ProviderRecord,
} from '../nest/container.js';
import type { Providers } from '../nest/providers.js';
import type { LoginSettings } from '../options/login-options.js';
import { serverError, type Settings } from '../options/settings.js';
import type { RouteTable } from '../routing/route-table.js';

interface BootingServer {
  readonly settings: Settings;
  readonly providers: Providers;
  /** The authorizer. */
  readonly provider: ProviderRecord | undefined;
  readonly catalog: Catalog;
  readonly store: McpStore;
  readonly routes: RouteTable;
}

const NEEDS_LOGIN =
  '`login` needs an `authorizer` that extends McpLogin. Set one, or remove `login`.';

/** Creates a server's login, or returns `undefined` if it has none. */
export async function prepareLogin(server: BootingServer): Promise<LoginServer | undefined> {
  const { settings, providers, provider, routes } = server;
  const { id, login, path } = settings;
  const authorizer = provider && inspectAuthorizer(provider, providers);
  if (!login) {
    if (!authorizer || !isLogin(authorizer)) return undefined;
    throw serverError(id, [
      `${authorizer.constructor.name} is an McpLogin, which needs the \`login\` option. Set \`login: { secret }\`.`,
    ]);
  }

  const problems = [
    ...(provider ? [] : [NEEDS_LOGIN]),
    ...(authorizer ? classProblems(authorizer, login) : []),

    ...routes.routes
      .filter((route) => isLoginPath(path, route.path))
      .map(
        (route) =>
          `${route.type.name}.${route.methodName} is at ${route.path}, and so is \`login\`. Set another \`path\`.`,
      ),
  ];
  if (problems.length > 0) throw serverError(id, problems);

  const { LoginServer } = await import('../login/login-server.js');
  return LoginServer.create(server, providers.byRecord<McpLogin>(provider!));
}

/**
 * The authorizer's instance or prototype, to see its methods. A request-scoped factory has neither.
 */
function inspectAuthorizer(
  provider: ProviderRecord,
  { modules }: Providers,
): McpAuthorizer | undefined {
  if (isSingleton(provider)) return (getInstance(provider) as McpAuthorizer | null) ?? undefined;
  return listProviderClasses(modules).find(([, one]) => one === provider)?.[0].prototype;
}

function classProblems(authorizer: McpAuthorizer, { signInUrl }: LoginSettings): string[] {
  if (!isLogin(authorizer)) return [NEEDS_LOGIN];
  const { name } = authorizer.constructor;
  return [
    typeof authorizer.credentials !== 'function' &&
      `the routes would get no credentials. Add ${name}.credentials().`,
    !authorizer.verify &&
      !signInUrl &&
      `its users have no way to sign in. Add ${name}.verify(), or set \`login.signInUrl\`.`,
  ].filter((problem) => problem !== false);
}
