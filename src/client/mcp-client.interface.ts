import type {
  CallToolResult,
  Client,
  GetPromptResult,
  Progress,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplateType,
  Tool,
} from '@modelcontextprotocol/client';

export interface McpCallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Replaces the server's `timeoutMs` for this call. */
  timeoutMs?: number;
  onProgress?: (progress: Progress) => void;
}

/** A folder of instructions for agents. `readResource()` reads its files. */
export interface McpListedSkill {
  readonly name: string;
  readonly description: string;
  /** The URI of its `SKILL.md`. */
  readonly uri: string;
  /** The URIs of all its files. Empty for a server that makes them up on request. */
  readonly files: readonly string[];
}

/** A client of one MCP server. Each method connects if needed, and lists include all pages. */
export interface McpClient {
  readonly name: string;
  listTools(options?: McpCallOptions): Promise<Tool[]>;
  /** A tool's failure is a result with `isError`, not an exception. */
  callTool(
    name: string,
    args?: Record<string, unknown>,
    options?: McpCallOptions,
  ): Promise<CallToolResult>;
  listResources(options?: McpCallOptions): Promise<Resource[]>;
  listResourceTemplates(options?: McpCallOptions): Promise<ResourceTemplateType[]>;
  readResource(uri: string, options?: McpCallOptions): Promise<ReadResourceResult>;
  listPrompts(options?: McpCallOptions): Promise<Prompt[]>;
  getPrompt(
    name: string,
    args?: Record<string, string>,
    options?: McpCallOptions,
  ): Promise<GetPromptResult>;
  listSkills(options?: McpCallOptions): Promise<McpListedSkill[]>;
  /** Resolves when the server answers a request: a health check. */
  ping(options?: McpCallOptions): Promise<void>;
  /** The SDK's client for the current connection. Do not keep it: a reconnect creates a new one. */
  sdk(options?: McpCallOptions): Promise<Client>;
  /** Rejects the calls in flight and all later ones, and ends the MCP session or the process. */
  close(): Promise<void>;
}
