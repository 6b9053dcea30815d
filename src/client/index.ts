export { createMcpClient } from './create-mcp-client.js';
export { getMcpClientToken, InjectMcpClient } from './inject-mcp-client.decorator.js';
export { McpClientError } from './mcp-client.error.js';
export type { McpClient, McpCallOptions, McpListedSkill } from './mcp-client.interface.js';
export { McpClientModule } from './mcp-client.module.js';
export { McpClients } from './mcp-clients.service.js';
export type {
  McpClientModuleAsyncOptions,
  McpClientModuleOptions,
  McpClientOptions,
  McpClientOptionsFactory,
  McpHttpServerOptions,
  McpStdioServerOptions,
} from './options.interface.js';
