import { Logger } from '@nestjs/common';
import type { AbstractHttpAdapter, ModuleRef } from '@nestjs/core';
import { createAuthorize } from '../authorization/authorize.js';
import type { AppView } from '../catalog/catalog.interface.js';
import { cannotExpose } from '../catalog/discover.js';
import { planBoot } from '../catalog/plan-boot.js';
import { warningLines } from '../catalog/warnings/warning-lines.js';
import {
  collectProblems,
  ConfigurationError,
  throwIfProblems,
  type BootProblem,
} from '../common/configuration.error.js';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { observeDispatches } from '../dispatch/observe.js';
import type { Server } from '../invocation/server.interface.js';
import type { LoginServer } from '../login/login-server.js';
import { Providers } from '../nest/providers.js';
import type { McpServerOptions } from '../options/server-options.interface.js';
import { resolveSettings, type Settings } from '../options/settings.js';
import type { Platform } from '../platforms/platform.interface.js';
import { ChangeFeed } from '../store/change-feed.js';
import { MemoryStore } from '../store/memory.store.js';
import { RateLimiter } from '../store/rate-limiter.js';
import type { McpEvents } from '../telemetry/events.js';
import { findAuthorizers, prepareAuthorizer } from './authorizer.provider.js';
import { FEATURE_CHECKS, loadFeatures, loadSkills, loadSourceTypes } from './features.js';
import { mountHandler } from './mount-handlers.js';
import { prepareLogin } from './prepare-login.js';
import { prepareVisibilityGuards } from './visibility-guards.provider.js';

/** One `McpModule.forRoot()`. */
export interface Registration {
  readonly settings: Settings;
  readonly moduleRef: ModuleRef;
  /** What is wrong with its options. `settings` then holds only the defaults. */
  readonly problems: readonly BootProblem[];
}

/**
 * Invalid options are kept until the boot, so that one error can list the entries' problems too.
 */
export function createRegistration(
  id: string,
  options: McpServerOptions,
  moduleRef: ModuleRef,
): Registration {
  try {
    return { settings: resolveSettings(id, options), moduleRef, problems: [] };
  } catch (error) {
    if (!(error instanceof ConfigurationError)) throw error;
    const problems = error.problems.map((message) => ({ code: 'options' as const, message }));
    return { settings: resolveSettings(id, {}), moduleRef, problems };
  }
}

export interface BootingApp extends AppView {
  /** Absent in an application context, which can still read the catalog and send notifications. */
  readonly adapter: AbstractHttpAdapter | undefined;
  readonly platform: Platform | undefined;
  readonly events: McpEvents;
}

export interface BootedServer extends Server {
  readonly login: LoginServer | undefined;
}

/** Builds all the app's enabled servers together, so that every problem is reported at once. */
export async function bootServers(
  app: BootingApp,
  all: readonly Registration[],
): Promise<BootedServer[]> {
  const { modules, config, routes, adapter, platform, events } = app;
  const planned = all.map(({ settings, moduleRef }) => {
    const providers = new Providers(modules, moduleRef);
    return {
      settings,
      providers,
      authorizers: findAuthorizers(settings.id, providers.module, modules),
    };
  });
  const typed = await loadSourceTypes(planned, app);
  const { catalogs, problems } = await planBoot(app, typed, FEATURE_CHECKS, loadSkills);
  const badOptions = all.flatMap((one) => one.problems);
  // Report only the entries' problems too. Others may be caused by the defaults that we fell back
  // to.
  if (badOptions.length > 0)
    throwIfProblems([...badOptions, ...problems.filter(({ code }) => code === 'entry')]);
  if (adapter && !platform) {
    const message = `Cannot serve MCP on the HTTP adapter "${adapter.getType()}". Use Express, Fastify or @nestjs/platform-node.`;
    problems.push({ code: 'adapter', message });
  }

  const dispatcher = new Dispatcher(adapter!, routes, platform?.messageClasses?.());
  const servers: BootedServer[] = [];
  for (const {
    settings,
    providers,
    authorizers: [provider],
  } of planned) {
    if (!settings.enabled) continue;
    const catalog = catalogs.get(settings.id)!;
    const store = settings.store ?? new MemoryStore();
    const prepare = () => provider && prepareAuthorizer(settings.id, provider, providers);
    const accessProblem = (message: string): BootProblem => ({ code: 'authorizer', message });
    const authorizer = await collectProblems(problems, prepare, accessProblem);
    const screen = () => prepareVisibilityGuards({ settings, catalog, providers }, app);
    const createVisibilityCheck = await collectProblems(problems, screen, accessProblem);
    const startLogin = () =>
      prepareLogin({ settings, catalog, providers, provider, store, routes });
    const login = await collectProblems(problems, startLogin, accessProblem);
    for (const entry of catalog.entries) {
      const mount = (): void => mountHandler(entry, providers, config, platform);
      await collectProblems(problems, mount, (clause) => cannotExpose(entry, clause));
    }
    servers.push({
      settings,
      catalog,
      authorize: createAuthorize(settings, catalog, login?.authorizerFor ?? authorizer),
      createVisibilityCheck,
      rateLimiter: settings.rateLimit && new RateLimiter(store.records, settings.rateLimit),
      login,
      dispatcher,
      providers,
      store,

      changes: new ChangeFeed(settings.id, store),
      events,
      ...(await loadFeatures({ settings, catalog, store }, login, problems)),
    });
  }
  throwIfProblems(problems);
  if (adapter) await observeDispatches(adapter);
  const logger = new Logger('McpModule');
  for (const line of [...catalogs.values()].flatMap(warningLines)) logger.warn(line);
  return servers;
}
