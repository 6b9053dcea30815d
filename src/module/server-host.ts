import { Inject, Injectable, Logger, type INestApplicationContext } from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost, ModulesContainer } from '@nestjs/core';
import { watchHandlerEntry } from '../dispatch/handler-entry.js';
import { markHandler } from '../dispatch/handler-marks.js';
import { observeError } from '../dispatch/observe.js';
import { pinGuard } from '../dispatch/pin.guard.js';
import { addPrivateRoutes } from '../dispatch/standalone/private-routes.js';
import type { LoginServer } from '../login/login-server.js';
import { findProviders } from '../nest/container.js';
import { onAdapter } from '../nest/early-adapter.js';
import { closeFirst, recordMiddlewarePaths } from '../nest/patches.js';
import { DEFAULT_SERVER } from '../options/settings.js';
import { createPlatform } from '../platforms/create-platform.js';
import type { Platform } from '../platforms/platform.interface.js';
import { probeQueryParser } from '../platforms/query-parser.js';
import { RouteTable } from '../routing/route-table.js';
import { McpEvents } from '../telemetry/events.js';
import { serveAheadOfApp } from '../transport/ahead-of-app.js';
import { Endpoint } from '../transport/endpoint.js';
import { allowMetadataPreflight, serveOAuthMetadata } from '../transport/oauth-metadata.js';
import { bootServers, type Registration } from './boot.js';
import { SERVER_HOST } from './tokens.js';

/** Holds the app's MCP servers, from their registration until the app closes. */
@Injectable()
export class ServerHost {
  /** By the server's id. */
  readonly logins = new Map<string, LoginServer>();
  private readonly logger = new Logger('McpModule');
  private readonly registered: Registration[] = [];
  private readonly running = new Map<string, Endpoint>();
  private platform: Platform | undefined;
  private routes: RouteTable | undefined;
  private middlewarePaths: readonly string[] = [];
  private closesFirst = false;
  private closed: Promise<void> | undefined;

  constructor(
    @Inject(ModulesContainer) private readonly modules: ModulesContainer,
    @Inject(ApplicationConfig) private readonly config: ApplicationConfig,
    @Inject(HttpAdapterHost) private readonly adapterHost: HttpAdapterHost,
    @Inject(McpEvents) private readonly events: McpEvents,
  ) {}

  /** The enabled servers, once the app is initialised. */
  get endpoints(): Endpoint[] {
    return [...this.running.values()];
  }

  /**
   * Runs while Nest creates providers, so before `APP_GUARD` and the app's own `app.use()` calls.
   */
  register(registration: Registration): string {
    const { settings } = registration;
    const others = this.enabled();
    this.registered.push(registration);
    if (!settings.enabled) return settings.id;

    if (others.length === 0) {
      this.config.addGlobalGuard(pinGuard);
      addPrivateRoutes(this.modules);
    }
    const servesMetadata = settings.oauth && !others.some((other) => other.settings.oauth);
    onAdapter(this.adapterHost, (adapter) => {
      if (servesMetadata) adapter.use(serveOAuthMetadata(() => this.endpoints));
      if (others.length > 0) return;
      this.platform = createPlatform(adapter, observeError);
      this.middlewarePaths = recordMiddlewarePaths(adapter);
    });
    return settings.id;
  }

  /**
   * Prepares the app's handlers for calls. It runs before Nest mounts routes, and again in `start`.
   */
  prepareRoutes(): RouteTable | undefined {
    const servers = this.enabled().map(({ settings }) => settings);
    if (servers.length === 0) return undefined;
    // Each time, since a provider may have been loaded lazily in between.
    watchHandlerEntry(this.modules, servers);
    if (!this.routes) {
      this.routes = new RouteTable(this.modules, this.config, this.platform);
      this.routes.routes.forEach(markHandler);
    }
    return this.routes;
  }

  async start(): Promise<void> {
    const routes = this.prepareRoutes();
    if (!routes) return;

    const { modules, config, platform, events, middlewarePaths } = this;
    const adapter = this.adapterHost.httpAdapter;
    const queryParser = probeQueryParser(platform);
    const flatForms = platform?.flatForms;
    const app = {
      modules,
      config,
      routes,
      queryParser,
      flatForms,
      middlewarePaths,
      adapter,
      platform,
      events,
    };
    const servers = await bootServers(app, this.registered);
    if (platform) {
      // Ahead of the app's shutdown hooks, while calls can still reach the database.
      this.closesFirst = closeFirst(adapter, () => this.close());
      if (servers.some(({ settings }) => settings.oauth))
        allowMetadataPreflight(adapter.getHttpServer(), () => this.endpoints);
    }
    for (const server of servers) {
      const endpoint = new Endpoint(server);
      this.running.set(server.settings.id, endpoint);
      if (server.login) this.logins.set(server.settings.id, server.login);
      await server.changes.start();
      for (const feature of server.features) await feature.start?.(platform);
      if (!platform) continue;
      platform.mount(endpoint);
      if (endpoint.isAheadOfApp) serveAheadOfApp(platform, endpoint);
      server.login?.mount(platform, server.settings.path, routes);

      const builtIns = [...server.builtInTools.keys()].join(', ');
      this.logger.log(
        `Mapped {${server.settings.path}, MCP} with ${server.catalog.tools.size} tools${builtIns && `, and the built-in ${builtIns}`}`,
      );
    }
  }

  /** Resolves once the adapter can serve a request without listening. */
  async ready(): Promise<void> {
    await this.platform?.ready();
  }

  /** A running server; `undefined` when it is disabled. Throws for an id that no server has. */
  find(id = DEFAULT_SERVER): Endpoint | undefined {
    const known = this.registered.find(({ settings }) => settings.id === id);
    if (!known) {
      const ids = this.registered.map(({ settings }) => `"${settings.id}"`).join(', ');
      throw new Error(`There is no MCP server "${id}". Pass one of: ${ids}.`);
    }
    if (known.settings.enabled && !this.running.has(id)) {
      throw new Error(
        `The MCP server "${id}" has not started. Use it after app.init(), or from onApplicationBootstrap() on.`,
      );
    }
    return this.running.get(id);
  }

  /** Closes the servers, unless `beforeClose()` already has. */
  onDestroy(): Promise<void> {
    if (this.closesFirst && !this.closed) {
      this.logger.warn('Nest did not call beforeClose(): calls in flight may outlive providers.');
    }
    return this.close();
  }

  private close(): Promise<void> {
    return (this.closed ??= Promise.all(this.endpoints.map((one) => one.close())).then(() => {}));
  }

  private enabled(): Registration[] {
    return this.registered.filter(({ settings }) => settings.enabled);
  }
}

/**
 * Returns `undefined` for an app without McpModule, for which `app.get()` would end the process.
 */
export function findHost(app: INestApplicationContext): ServerHost | undefined {
  const [host] = findProviders(app.get(ModulesContainer), (token) => token === SERVER_HOST);
  return host && app.get<ServerHost>(SERVER_HOST);
}
