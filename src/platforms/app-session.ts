import type { McpRequest } from '../interfaces/request.interface.js';

/** The session of express-session or `@fastify/session`. */
interface AppSession {
  readonly sessionId?: unknown;
  save(done: (error?: unknown) => void): unknown;
}

interface SessionRequest extends McpRequest {
  session?: AppSession | null;
  sessionID?: unknown;
}

/**
 * The MCP request and the route's request each load a copy of the app's session, and the MCP request
 * ends last. Call this ahead of the authorizer, and the function that it gives after: that saves the
 * authorizer's changes, and keeps the middleware from saving this copy over what the route writes.
 */
export function watchAppSession(request: SessionRequest): (() => Promise<void>) | undefined {
  if (typeof request.session?.save !== 'function') return undefined;
  const before = JSON.stringify(request.session);

  return async () => {
    const { session } = request;
    const id = request.sessionID ?? session?.sessionId;
    // A session that this request began is not the route's, and its cookie has yet to be sent.
    if (!session || typeof id !== 'string' || !wasSent(id, request)) return;
    if (JSON.stringify(session) !== before) {
      await new Promise<void>((resolve, reject) =>
        session.save((error) => (error ? reject(error) : resolve())),
      );
    }
    // Neither library saves or destroys a session that has no id. Its data can still be read.
    if (request.sessionID) request.sessionID = undefined;
    else request.session = Object.create(session, { sessionId: { value: undefined } });
  };
}

/** Apps also take the id from a header of their own. */
const wasSent = (id: string, { headers }: McpRequest): boolean =>
  Object.values(headers).some((value) =>
    [id, encodeURIComponent(id)].some((spelling) => String(value).includes(spelling)),
  );
