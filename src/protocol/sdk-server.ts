import {
  CLIENT_CAPABILITIES_META_KEY,
  fromJsonSchema,
  McpServer,
  type ClientCapabilities,
  type Implementation,
  type JsonSchemaType,
  type ServerCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import { builtInListings, resolveToolCall } from '../built-in-tools/built-in-tools.js';
import { isListed } from '../catalog/built-in-names.js';
import type { Entry, Tool } from '../catalog/catalog.interface.js';
import { abortError, Cancellation } from '../common/cancellation.js';
import type { EntryKind } from '../interfaces/entry-options.interface.js';
import type { Arguments } from '../invocation/call.js';
import { invoke, type CallRequest } from '../invocation/invoke.js';
import type { Server } from '../invocation/server.interface.js';
import type { TaskOffer } from '../invocation/task-hooks.interface.js';
import type { Settings } from '../options/settings.js';
import { toCallToolResult } from '../results/tool-success.js';
import { dialectOf, inDialect } from '../schema/host-dialects.js';
import { isTelemetryOn, nameToolSpan } from '../telemetry/tracing.js';
import { complete } from './completions.js';
import { SdkConversation } from './conversation.js';
import { progressSenders } from './progress.js';
import { orThrow, toSdkResult } from './protocol-error.js';
import { listResources, listTemplates, readResource } from './resources.js';
import type { SdkTasks } from './sdk-tasks.js';
import { relayChanges } from './subscriptions.js';

export interface SdkServerOptions {
  readonly era: 'modern' | 'legacy';
  /** Serves an MCP session or stdio, and not just one HTTP request. */
  readonly lasting: boolean;
  /** Each request has its own caller, also on a lasting server. */
  readonly callerOf: (context: ServerContext) => Caller;
  /** The tool that the request names. */
  readonly tool?: Tool | undefined;
}

export function identityOfServer({ name, version, title, icons }: Settings): Implementation {
  return { name, version, title, icons } as Implementation;
}

/** Whether the SDK must hold `Mcp-Param-*` headers against this tool's arguments. */
export const hasHeaderParams = ({ info }: Tool): boolean =>
  JSON.stringify(info.inputSchema).includes('"x-mcp-header"');

function capabilitiesOf({ catalog }: Server, canNotify: boolean): ServerCapabilities {
  const { tools, resources, prompts } = catalog;
  return {
    // Only `McpContext.sdk` logs, but it cannot unless this is declared.
    logging: {},
    ...(tools.size > 0 && { tools: { listChanged: canNotify } }),
    ...(resources.size > 0 && { resources: { listChanged: canNotify, subscribe: canNotify } }),
    ...(prompts.size > 0 && { prompts: { listChanged: canNotify } }),
    ...(resources.size + prompts.size > 0 && { completions: {} }),
  };
}

/** An SDK server for one caller. It holds no entries: lists and look-ups go to the catalog. */
export function createSdkServer(
  server: Server,
  { era, lasting, callerOf, tool }: SdkServerOptions,
): McpServer {
  const { catalog, settings } = server;
  const capabilities = capabilitiesOf(server, lasting || era === 'modern');
  // Only the 2026 revision has tasks.
  const tasks = era === 'modern' ? (server.tasks as SdkTasks | undefined) : undefined;
  const mcp = new McpServer(identityOfServer(settings), {
    capabilities,
    instructions: settings.instructions,
    openTelemetry: isTelemetryOn(),
    extensions: tasks?.extensions((context) => ({
      caller: callerOf(context),
      runTool: (name, args, offer) =>
        runTool({ kind: 'tool', name, args, notices: offer?.notices }, context, offer),
    })),
  });
  const sdk = mcp.server;
  const progressSenderOf = progressSenders();

  /** The arguments for `invoke`, with this message's own cancellation and conversation. */
  const callOf = <Kind extends EntryKind>(
    kind: Kind,
    name: string,
    args: Arguments | undefined,
    context: ServerContext,
    offer?: TaskOffer,
  ): [Server, Caller, CallRequest<Kind>] => {
    const { signal, envelope } = context.mcpReq;
    const cancellation = new Cancellation();
    const cancel = (reason: Error): void =>
      offer?.isTaken ? undefined : cancellation.cancel(reason);
    const onAbort = (): void => cancel(abortError('The call was cancelled.'));
    callerOf(context).cancellation.onCancel(cancel);
    if (signal.aborted) onAbort();
    else signal.addEventListener('abort', onAbort, { once: true });

    const caller = { ...callerOf(context), cancellation };
    const declared = (envelope as Record<string, ClientCapabilities> | undefined)?.[
      CLIENT_CAPABILITIES_META_KEY
    ];
    const client = era === 'modern' ? declared : sdk.getClientCapabilities();
    const converse = (entry: Entry) =>
      new SdkConversation(
        { server, caller, entry },
        args ?? name,
        context,
        client,
        offer?.hooksFor(entry as Tool, caller),
        () => progressSenderOf(context, caller.outbox),
      );
    return [server, caller, { kind, name, args, converse }];
  };
  const runTool = async (call: CallRequest<'tool'>, context: ServerContext, offer?: TaskOffer) => {
    const [, caller, request] = callOf('tool', call.name, call.args, context, offer);
    return toSdkResult(await invoke(server, caller, { ...request, ...call }), toCallToolResult);
  };

  if (capabilities.tools) {
    if (tool && hasHeaderParams(tool)) {
      // Registered for its schema alone: the handler below takes the call.
      const acceptAll = { getValidator: () => (data: unknown) => ({ valid: true, data }) };
      const inputSchema = fromJsonSchema(
        tool.info.inputSchema as JsonSchemaType,
        acceptAll as never,
      );
      mcp.registerTool(tool.info.name, { inputSchema }, () => ({ content: [] }));
    }
    sdk.setRequestHandler('tools/list', async (_, context) => {
      const { grant, headers } = callerOf(context);
      const listed = (await grant.visible(catalog.tools)).filter((one) => isListed(one, settings));
      const tools = [...listed.map(({ listing }) => listing), ...builtInListings(server, grant)];
      const client = lasting ? sdk.getClientVersion()?.name : undefined;
      const dialect = dialectOf(client) ?? dialectOf(headers['user-agent']);
      if (!dialect) return { tools };
      return {
        tools: tools.map((one) => ({ ...one, inputSchema: inDialect(one.inputSchema, dialect) })),
      };
    });
    sdk.setRequestHandler('tools/call', async ({ params }, context) => {
      const resolved = resolveToolCall(
        server,
        callerOf(context),
        params.name,
        params.arguments ?? {},
      );
      if ('answer' in resolved) return toSdkResult(await resolved.answer(), toCallToolResult);
      const { name } = resolved.call;
      if (name !== params.name && isTelemetryOn()) await nameToolSpan(name);
      const run = (offer?: TaskOffer) => runTool(resolved.call, context, offer);
      return tasks ? tasks.answer(context, run) : run();
    });
  }
  if (capabilities.prompts) {
    sdk.setRequestHandler('prompts/list', async (_, context) => ({
      prompts: (await callerOf(context).grant.visible(catalog.prompts)).map(
        ({ listing }) => listing,
      ),
    }));
    sdk.setRequestHandler('prompts/get', async ({ params }, context) => {
      const outcome = await invoke(
        ...callOf('prompt', params.name, params.arguments ?? {}, context),
      );
      const description = catalog.prompts.get(params.name)?.info.description;
      return toSdkResult(outcome, (messages) => ({ description, messages: orThrow(messages) }));
    });
  }
  if (capabilities.resources) {
    sdk.setRequestHandler('resources/list', (_, context) =>
      listResources(server, callerOf(context)),
    );
    sdk.setRequestHandler('resources/templates/list', (_, context) =>
      listTemplates(server, callerOf(context)),
    );
    sdk.setRequestHandler('resources/read', ({ params: { uri } }, context) =>
      readResource(...callOf('resource', uri, undefined, context)),
    );
  }
  if (capabilities.completions) {
    sdk.setRequestHandler('completion/complete', ({ params }, context) =>
      complete(server, callerOf(context), params),
    );
  }
  if (lasting) relayChanges(server, mcp, era, callerOf);
  return mcp;
}
