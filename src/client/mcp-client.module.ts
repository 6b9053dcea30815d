import { Inject, Module, type DynamicModule } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { asyncOptionsProviders } from '../common/async-options.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { getMcpClientToken } from './inject-mcp-client.decorator.js';
import { CLIENT_OPTIONS, McpClients } from './mcp-clients.service.js';
import { checkAsyncOptions, checkModuleOptions } from './options.check.js';
import type { McpClientModuleAsyncOptions, McpClientModuleOptions } from './options.interface.js';

/** Connects the app to other MCP servers. Import it once; its providers are global. */
@Module({})
export class McpClientModule {
  constructor(@Inject(ModulesContainer) modules: ModulesContainer) {
    if ([...modules.values()].filter(({ providers }) => providers.has(CLIENT_OPTIONS)).length > 1) {
      throw new ConfigurationError([
        'Cannot configure McpClientModule twice: its providers are global. Name all servers in one forRoot() or forRootAsync().',
      ]);
    }
  }

  static forRoot(options: McpClientModuleOptions): DynamicModule {
    checkModuleOptions(options);
    return this.forRootAsync({ names: Object.keys(options.servers), useFactory: () => options });
  }

  static forRootAsync(options: McpClientModuleAsyncOptions): DynamicModule {
    checkAsyncOptions(options);
    const { names = [], imports = [] } = options;
    const exports = [
      McpClients,
      ...names.map((name) => ({
        provide: getMcpClientToken(name),
        inject: [McpClients],
        useFactory: (clients: McpClients) => clients.get(name),
      })),
    ];
    return {
      module: McpClientModule,
      global: true,
      imports,
      providers: [
        ...asyncOptionsProviders(CLIENT_OPTIONS, options, 'createMcpClientOptions'),
        ...exports,
      ],
      exports,
    };
  }
}
