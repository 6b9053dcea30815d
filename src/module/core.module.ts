import { Global, Inject, Module, type NestModule, type OnModuleInit } from '@nestjs/common';
import { McpEvents } from '../telemetry/events.js';
import { McpLoginService } from './login.service.js';
import { McpRegistry } from './registry.js';
import { ServerHost } from './server-host.js';
import { SERVER_HOST } from './tokens.js';

/** What all the servers of an app share. */
@Global()
@Module({
  providers: [
    ServerHost,
    McpEvents,
    { provide: SERVER_HOST, useExisting: ServerHost },
    { provide: McpRegistry, useFactory: (host) => new McpRegistry(host), inject: [ServerHost] },
    {
      provide: McpLoginService,
      useFactory: (host) => new McpLoginService(host),
      inject: [ServerHost],
    },
  ],
  exports: [ServerHost, McpEvents, McpRegistry, McpLoginService],
})
export class McpCoreModule implements NestModule, OnModuleInit {
  constructor(@Inject(ServerHost) private readonly host: ServerHost) {}

  // Nest calls this just before it mounts routes. The prefix and versioning are final, and no
  // lifecycle hook has replaced a handler yet.
  configure(): void {
    this.host.prepareRoutes();
  }

  onModuleInit(): Promise<void> {
    return this.host.start();
  }
}
