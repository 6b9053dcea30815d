import {
  Inject,
  Injectable,
  Logger,
  type OnApplicationShutdown,
  type OnModuleInit,
} from '@nestjs/common';
import { loadSdk } from './connection/sdk.js';
import { settlesWithin } from './connection/waiting.js';
import { createMcpClient } from './create-mcp-client.js';
import type { McpClient } from './mcp-client.interface.js';
import { checkModuleOptions } from './options.check.js';
import type { McpClientModuleOptions } from './options.interface.js';

export const CLIENT_OPTIONS = 'nestjs-mcp-controllers:client-options';

/** How long the boot waits for a server that is not `required`. */
const OPTIONAL_WAIT_MS = 5_000;

/** The clients of the servers that `McpClientModule` names. */
@Injectable()
export class McpClients implements OnModuleInit, OnApplicationShutdown {
  private readonly logger = new Logger(McpClients.name);
  private readonly servers = new Map<string, { client: McpClient; required: boolean }>();
  private closed = false;

  constructor(@Inject(CLIENT_OPTIONS) options: McpClientModuleOptions) {
    checkModuleOptions(options);
    for (const [name, { required = false, ...server }] of Object.entries(options.servers)) {
      this.servers.set(name, { client: createMcpClient({ ...server, name }), required });
    }
  }

  /** The names of all servers. */
  get names(): string[] {
    return [...this.servers.keys()];
  }

  /** The client of a server, whether or not it is connected now. Throws on an unknown name. */
  get(name: string): McpClient {
    const server = this.servers.get(name);
    if (server) return server.client;
    throw new Error(
      `McpClientModule has no server named ${JSON.stringify(name)}. Add it to "servers", or use one of: ${JSON.stringify(this.names)}.`,
    );
  }

  async onModuleInit(): Promise<void> {
    // Load the SDK first, so that a missing package stops the boot and is not logged as an outage.
    await loadSdk();
    try {
      await Promise.all(
        [...this.servers.values()].map(({ client, required }) =>
          required ? client.sdk() : this.connectOptional(client),
        ),
      );
    } catch (error) {
      // Nest runs no shutdown hook after a failed boot.
      await this.onApplicationShutdown();
      throw error;
    }
  }

  /** Closes in Nest's last hook, so that the app's own hooks and requests can still make calls. */
  async onApplicationShutdown(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.servers.values()].map(({ client }) => client.close()));
  }

  private async connectOptional(client: McpClient): Promise<void> {
    const attempt = client.sdk().catch((error: Error) => {
      if (!this.closed) this.logger.warn(`${error.message} The next call will try again.`);
    });
    if (await settlesWithin(attempt, OPTIONAL_WAIT_MS)) return;
    this.logger.warn(`The MCP server "${client.name}" is still connecting. The boot goes on.`);
  }
}
