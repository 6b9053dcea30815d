import type {
  CallToolResult,
  Client,
  GetPromptResult,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplateType,
  Tool,
} from '@modelcontextprotocol/client';
import type { Connector, Operation } from './connection/connector.js';
import { listSkills } from './list-skills.js';
import type { McpCallOptions, McpClient, McpListedSkill } from './mcp-client.interface.js';

/**
 * Implements `McpClient` with the SDK's client. It never answers from the SDK's cache, which cannot
 * know that a `headers` function now returns another user's credentials.
 */
export class ConnectedClient implements McpClient {
  constructor(
    readonly name: string,
    private readonly connector: Connector,
  ) {}

  listTools(options?: McpCallOptions): Promise<Tool[]> {
    return this.list(
      async (sdk, request) => (await sdk.listTools(undefined, request)).tools,
      options,
    );
  }

  callTool(
    name: string,
    args: Record<string, unknown> = {},
    options?: McpCallOptions,
  ): Promise<CallToolResult> {
    return this.connector.run(
      (sdk, request) => sdk.callTool({ name, arguments: args }, request),
      options,
    );
  }

  listResources(options?: McpCallOptions): Promise<Resource[]> {
    return this.list(
      async (sdk, request) => (await sdk.listResources(undefined, request)).resources,
      options,
    );
  }

  listResourceTemplates(options?: McpCallOptions): Promise<ResourceTemplateType[]> {
    return this.list(
      async (sdk, request) =>
        (await sdk.listResourceTemplates(undefined, request)).resourceTemplates,
      options,
    );
  }

  readResource(uri: string, options?: McpCallOptions): Promise<ReadResourceResult> {
    return this.connector.run(
      (sdk, request) => sdk.readResource({ uri }, { ...request, cacheMode: 'bypass' }),
      options,
    );
  }

  listPrompts(options?: McpCallOptions): Promise<Prompt[]> {
    return this.list(
      async (sdk, request) => (await sdk.listPrompts(undefined, request)).prompts,
      options,
    );
  }

  getPrompt(
    name: string,
    args: Record<string, string> = {},
    options?: McpCallOptions,
  ): Promise<GetPromptResult> {
    return this.connector.run(
      (sdk, request) => sdk.getPrompt({ name, arguments: args }, request),
      options,
    );
  }

  listSkills(options?: McpCallOptions): Promise<McpListedSkill[]> {
    return this.list(listSkills, options);
  }

  ping(options?: McpCallOptions): Promise<void> {
    return this.connector.run(async (sdk, request) => {
      // Revision 2026-07-28 has no ping.
      await (sdk.getProtocolEra() === 'modern' ? sdk.discover(request) : sdk.ping(request));
    }, options);
  }

  sdk(options?: McpCallOptions): Promise<Client> {
    return this.connector.run(async (sdk) => sdk, options);
  }

  close(): Promise<void> {
    return this.connector.close();
  }

  private async list<T>(operation: Operation<T[]>, options?: McpCallOptions): Promise<T[]> {
    // Unlike 'bypass', 'refresh' stores the list, from which the SDK learns each tool's schemas.
    const fresh = { cacheMode: 'refresh' };
    const items = await this.connector.run(
      (sdk, request) => operation(sdk, { ...request, ...fresh }),
      options,
    );
    // A server that repeats a cursor has often repeated the page too.
    return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
  }
}
