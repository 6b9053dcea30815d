import type { Named } from '../authorization/authorize.js';
import { toolNamedBy } from '../built-in-tools/named-tool.js';
import { isRecord } from '../common/objects.js';
import type { Server } from '../invocation/server.interface.js';

/**
 * What a message names. It may be anything: nothing has checked its shape yet. Of a large request it
 * gets only the outline, so each field that it reads is listed in `outline.ts`.
 */
function namedByMessage(server: Server, message: unknown): Named[] {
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

/** What each message of a request names. `body` is `undefined` when there is none that can be read. */
export const namedBy = (server: Server, body: unknown): Named[][] =>
  (Array.isArray(body) && body.length > 0 ? body : [body]).map((one) =>
    namedByMessage(server, one),
  );

export const isListen = (body: unknown): boolean =>
  isRecord(body) && body.method === 'subscriptions/listen';
