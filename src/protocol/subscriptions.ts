import {
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  type McpServer,
  type ServerContext,
  type ServerEvent,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import { Failure } from '../common/failure.js';
import type { Server } from '../invocation/server.interface.js';
import { hashText } from '../store/keys.js';
import { maySubscribe } from './guard-subscriptions.js';
import { toProtocolError } from './protocol-error.js';

const MAX_SUBSCRIPTIONS = 1000;

/** Sends change notifications over an MCP session or stdio, until it closes. */
export function relayChanges(
  server: Server,
  { server: sdk }: McpServer,
  era: 'modern' | 'legacy',
  getCaller: (context: ServerContext) => Caller,
): void {
  const { catalog, changes } = server;
  // Stores hashes, because a URI may have thousands of characters and lives as long as the session.
  const subscribed = new Set<string>();
  if (era === 'legacy' && catalog.resources.size > 0) {
    sdk.setRequestHandler('resources/subscribe', async ({ params: { uri } }, context) => {
      const verdict = await maySubscribe(server, getCaller(context), uri);
      if (verdict instanceof Failure) throw toProtocolError(verdict);
      if (!verdict) throw new ResourceNotFoundError(uri);
      if (subscribed.size >= MAX_SUBSCRIPTIONS && !subscribed.has(hashText(uri))) {
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          `At most ${MAX_SUBSCRIPTIONS} subscriptions. Unsubscribe from some.`,
        );
      }
      subscribed.add(hashText(uri));
      return {};
    });
    sdk.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) => {
      subscribed.delete(hashText(uri));
      return {};
    });
  }

  const send = async (event: ServerEvent): Promise<void> => {
    if (event.kind === 'tools_list_changed') return sdk.sendToolListChanged();
    if (event.kind === 'prompts_list_changed') return sdk.sendPromptListChanged();
    if (event.kind === 'resources_list_changed') return sdk.sendResourceListChanged();
    // On the modern revision the SDK matches it to the open `subscriptions/listen` requests.
    if (era === 'modern' || (subscribed.size > 0 && subscribed.has(hashText(event.uri))))
      return sdk.sendResourceUpdated({ uri: event.uri });
  };
  // Ignore errors: they mean that the client has left, or that the server has no such entries.
  sdk.onclose = changes.subscribe((event) => void send(event).catch(() => {}));
}
