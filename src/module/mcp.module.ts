import {
  Inject,
  Module,
  type DynamicModule,
  type OnModuleDestroy,
  type Provider,
} from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { asyncOptionsProviders, checkAsyncSource } from '../common/async-options.js';
import { isRecord } from '../common/objects.js';
import { checkOptions, listOf, rule, text } from '../options/check-options.js';
import type { McpServerOptions } from '../options/server-options.interface.js';
import { DEFAULT_SERVER, serverError } from '../options/settings.js';
import { authorizerProvider } from './authorizer.provider.js';
import { createRegistration } from './boot.js';
import { McpCoreModule } from './core.module.js';
import type {
  McpModuleAsyncOptions,
  McpModuleOptions,
  McpStaticOptions,
} from './module-options.interface.js';
import { ServerHost } from './server-host.js';
import {
  SERVER_ID,
  SERVER_OPTIONS,
  SERVER_REGISTRATION,
  SERVER_VISIBILITY_GUARDS,
} from './tokens.js';

const present = rule('defined; look for a circular import', (value) => value !== undefined);
const guard = rule(
  'a guard; look for a circular import',
  (value) => typeof value === 'function' || isRecord(value),
);
const STATIC_RULES = {
  id: text,
  imports: listOf(present),
  authorizer: present,
  visibilityGuards: listOf(guard),
};

/** Makes the app an MCP server. Import it once for each server. */
@Module({ imports: [McpCoreModule] })
export class McpModule implements OnModuleDestroy {
  /** @internal */
  @Inject(ServerHost) private readonly host!: ServerHost;

  static forRoot({
    id,
    imports,
    authorizer,
    visibilityGuards,
    ...options
  }: McpModuleOptions = {}): DynamicModule {
    return serverModule({ id, imports, authorizer, visibilityGuards }, [
      { provide: SERVER_OPTIONS, useValue: options },
    ]);
  }

  static forRootAsync(options: McpModuleAsyncOptions): DynamicModule {
    const { inject, useFactory, useClass, useExisting, ...rest } = options;
    const source = { inject, useFactory, useClass, useExisting };
    const problem = checkAsyncSource(source, 'createMcpOptions');
    if (problem) throw serverError(rest.id ?? DEFAULT_SERVER, [problem]);
    return serverModule(rest, asyncOptionsProviders(SERVER_OPTIONS, source, 'createMcpOptions'));
  }

  // This hook is here because that of the global core module runs after the app's database has
  // closed.
  onModuleDestroy(): Promise<void> {
    return this.host.onDestroy();
  }
}

function serverModule(options: McpStaticOptions, optionsProviders: Provider[]): DynamicModule {
  const { id = DEFAULT_SERVER, imports = [], visibilityGuards = [] } = options;
  const problems = checkOptions(options, STATIC_RULES);
  if (problems.length > 0) throw serverError(id, problems);
  return {
    module: McpModule,
    imports,
    providers: [
      { provide: SERVER_ID, useValue: id },
      ...optionsProviders,
      { provide: SERVER_VISIBILITY_GUARDS, useValue: visibilityGuards },
      ...authorizerProvider(options),
      {
        provide: SERVER_REGISTRATION,
        inject: [ServerHost, SERVER_OPTIONS, ModuleRef],
        useFactory: (host: ServerHost, serverOptions: McpServerOptions, moduleRef: ModuleRef) =>
          host.register(createRegistration(id, serverOptions, moduleRef)),
      },
    ],
  };
}
