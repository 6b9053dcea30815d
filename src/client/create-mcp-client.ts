import { basename } from 'node:path';
import { Connector } from './connection/connector.js';
import { ConnectedClient } from './connected-client.js';
import type { McpClient } from './mcp-client.interface.js';
import { checkClientOptions } from './options.check.js';
import type { McpClientOptions } from './options.interface.js';

/** Creates a client outside a Nest app. It connects on first use; `close()` it when done. */
export function createMcpClient(options: McpClientOptions): McpClient {
  checkClientOptions(options);
  const name =
    options.name ??
    (options.url === undefined ? basename(options.command) : new URL(options.url).host);
  return new ConnectedClient(name, new Connector(name, options));
}
