import {
  fromJsonSchema,
  McpServer,
  type Implementation,
  type JsonSchemaType,
  type ServerCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import { builtInListings, resolveToolCall } from '../built-in-tools/built-in-tools.js';
import { isListed } from '../catalog/built-in-names.js';
import type { Tool } from '../catalog/catalog.interface.js';
import type { Server } from '../invocation/server.interface.js';
import type { Settings } from '../options/settings.js';
import { chooseDialect, inDialect } from '../schema/host-dialects.js';
import { isTelemetryOn, nameToolSpan } from '../telemetry/tracing.js';
import { complete } from './completions.js';
import { toSdkResult, toSdkToolResult } from './protocol-error.js';
import { listResources, listTemplates, toReadResult } from './resources.js';
import { SdkCalls } from './sdk-calls.js';
import { relayChanges } from './subscriptions.js';

export interface SdkServerOptions {
  readonly era: 'modern' | 'legacy';
  /** Whether it serves a whole MCP session or stdio connection, and not just one HTTP request. */
  readonly lasting: boolean;
  /** Each request has its own caller, also on a lasting server. */
  readonly getCaller: (context: ServerContext) => Caller;
  /** The tool that the request names. */
  readonly tool?: Tool | undefined;
}

export function toServerInfo({ name, version, title, icons }: Settings): Implementation {
  return { name, version, title, icons } as Implementation;
}

/** Whether the SDK must check `Mcp-Param-*` headers against this tool's arguments. */
export const hasHeaderParams = ({ info }: Tool): boolean =>
  JSON.stringify(info.inputSchema).includes('"x-mcp-header"');

function listCapabilities({ catalog }: Server, canNotify: boolean): ServerCapabilities {
  const { tools, resources, prompts, skills } = catalog;
  return {
    // We never log, but a handler can through `McpContext.sdk`, which needs this capability.
    logging: {},
    ...(tools.size > 0 && { tools: { listChanged: canNotify } }),
    // The files of skills are resources too. They never change.
    ...(resources.size + skills.size > 0 && {
      resources: { listChanged: canNotify, subscribe: canNotify && resources.size > 0 },
    }),
    ...(prompts.size > 0 && { prompts: { listChanged: canNotify } }),
    ...(resources.size + prompts.size > 0 && { completions: {} }),
  };
}

/**
 * Creates an SDK server for one caller. No entries are registered: its handlers read the catalog.
 */
export function createSdkServer(server: Server, options: SdkServerOptions): McpServer {
  const { era, lasting, getCaller } = options;
  const { settings, features } = server;
  const capabilities = listCapabilities(server, lasting || era === 'modern');
  const calls: SdkCalls = new SdkCalls(server, options, () => mcp.server.getClientCapabilities());
  const mcp = new McpServer(toServerInfo(settings), {
    capabilities,
    instructions: settings.instructions,
    openTelemetry: isTelemetryOn(),
    extensions: features
      .filter((one) => era === 'modern' || one.extendsLegacyEra)
      .flatMap((one) => one.sdkExtensions?.(calls) ?? []),
  });

  if (capabilities.tools) serveTools(mcp, calls, options);
  if (capabilities.prompts) servePrompts(mcp, calls);
  if (capabilities.resources) serveResources(mcp, calls);
  if (capabilities.completions) {
    mcp.server.setRequestHandler('completion/complete', ({ params }, context) =>
      complete(server, getCaller(context), params),
    );
  }
  if (lasting) relayChanges(server, mcp, era, getCaller);
  return mcp;
}

function serveTools(mcp: McpServer, calls: SdkCalls, { tool, lasting }: SdkServerOptions): void {
  const { server } = calls;
  const { catalog, settings } = server;
  if (tool && hasHeaderParams(tool)) {
    // Registered only so that the SDK sees its schema. The handler below serves the call.
    const acceptAll = { getValidator: () => (data: unknown) => ({ valid: true, data }) };
    const inputSchema = fromJsonSchema(tool.info.inputSchema as JsonSchemaType, acceptAll as never);
    mcp.registerTool(tool.info.name, { inputSchema }, () => ({ content: [] }));
  }

  mcp.server.setRequestHandler('tools/list', async (_, context) => {
    const { grant, headers } = calls.getCaller(context);
    const listed = (await grant.visible(catalog.tools)).filter((one) => isListed(one, settings));
    const tools = [...listed.map(({ listing }) => listing), ...builtInListings(server, grant)];
    const client = lasting ? mcp.server.getClientVersion()?.name : undefined;
    const dialect = chooseDialect(client) ?? chooseDialect(headers['user-agent']);
    if (!dialect) return { tools };
    return {
      tools: tools.map((one) => ({ ...one, inputSchema: inDialect(one.inputSchema, dialect) })),
    };
  });

  mcp.server.setRequestHandler('tools/call', async ({ params }, context) => {
    const caller = calls.getCaller(context);
    const resolved = resolveToolCall(server, caller, params.name, params.arguments ?? {});
    if ('answer' in resolved) return toSdkToolResult(await resolved.answer());
    const { name = params.name } = 'job' in resolved ? resolved : resolved.call;
    if (name !== params.name && isTelemetryOn()) await nameToolSpan(name);
    if ('job' in resolved) return toSdkToolResult(await calls.runJob(context, resolved.job));
    return toSdkToolResult(await calls.invoke(context, resolved.call));
  });
}

function servePrompts({ server: sdk }: McpServer, calls: SdkCalls): void {
  const { prompts } = calls.server.catalog;
  sdk.setRequestHandler('prompts/list', async (_, context) => {
    const visible = await calls.getCaller(context).grant.visible(prompts);
    return { prompts: visible.map(({ listing }) => listing) };
  });
  sdk.setRequestHandler('prompts/get', async ({ params }, context) => {
    const { name, arguments: args = {} } = params;
    const outcome = await calls.invoke(context, { kind: 'prompt', name, args });
    const description = prompts.get(name)?.info.description;
    return toSdkResult(outcome, (messages) => ({ description, messages }));
  });
}

function serveResources({ server: sdk }: McpServer, calls: SdkCalls): void {
  sdk.setRequestHandler('resources/list', (_, context) =>
    listResources(calls.server, calls.getCaller(context)),
  );
  sdk.setRequestHandler('resources/templates/list', (_, context) =>
    listTemplates(calls.server, calls.getCaller(context)),
  );
  sdk.setRequestHandler('resources/read', async ({ params: { uri } }, context) =>
    toReadResult(uri, await calls.invoke(context, { kind: 'resource', name: uri })),
  );
}
