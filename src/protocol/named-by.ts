import type { Named } from '../authorization/authorize.js';
import { toolNamedBy } from '../built-in-tools/named-tool.js';
import { isRecord } from '../common/objects.js';
import type { Server } from '../invocation/server.interface.js';

/**
 * Finds the entries that a message asks for. The message is not validated yet, and for a heavy
 * request it is only an outline, so every field read here must be listed in `outline.ts`.
 */
function listNamedInMessage(server: Server, message: unknown): Named[] {
  const params = isRecord(message) && isRecord(message.params) ? message.params : {};
  const named = (key: keyof Named, value: unknown): Named =>
    typeof value === 'string' ? { [key]: value } : {};
  const method = isRecord(message) && message.method;
  switch (method) {
    case 'tools/call':
      return typeof params.name === 'string'
        ? [{ tool: toolNamedBy(server, params.name, params.arguments) }]
        : [{}];
    case 'prompts/get':
      return [named('prompt', params.name)];
    case 'resources/read':
    case 'resources/subscribe':
    case 'resources/unsubscribe':
    case 'resources/directory/read':
    case 'skills/get':
      return [named('resource', params.uri)];
    case 'completion/complete': {
      const ref = isRecord(params.ref) ? params.ref : {};
      return [ref.type === 'ref/prompt' ? named('prompt', ref.name) : named('resource', ref.uri)];
    }
    case 'subscriptions/listen': {
      const uris = isRecord(params.notifications) && params.notifications.resourceSubscriptions;
      return Array.isArray(uris) && uris.length > 0
        ? uris.map((uri) => named('resource', uri))
        : [{}];
    }
    default: {
      const tools = server.features.flatMap((one) => one.toolsNamedBy?.(method, params) ?? []);
      return tools.length > 0 ? tools.map((tool) => ({ tool })) : [{}];
    }
  }
}

/**
 * For each message of a request, the entries that it asks for. An unreadable `body` is `undefined`.
 */
export const listNamedEntries = (server: Server, body: unknown): Named[][] =>
  (Array.isArray(body) && body.length > 0 ? body : [body]).map((one) =>
    listNamedInMessage(server, one),
  );

export const isListen = (body: unknown): boolean =>
  isRecord(body) && body.method === 'subscriptions/listen';
