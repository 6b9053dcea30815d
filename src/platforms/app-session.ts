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
 * The MCP request and the route's request each load a copy of the app's session, and the MCP
 * request ends last, so its stale copy would overwrite what the route wrote.
 *
 * Call this before the authorizer, and the returned function after it. That function saves the
 * authorizer's changes, and stops the session middleware from saving this copy again.
 */
export function watchAppSession(request: SessionRequest): (() => Promise<void>) | undefined {
  if (typeof request.session?.save !== 'function') return undefined;
  const before = JSON.stringify(request.session);

  return async () => {
    const { session } = request;
    const id = request.sessionID ?? session?.sessionId;
    // Leave a session that this request created: the route has another, and its cookie must be
    // sent.
    if (!session || typeof id !== 'string' || !wasSent(id, request)) return;
    if (JSON.stringify(session) !== before) {
      await new Promise<void>((resolve, reject) =>
        session.save((error) => (error ? reject(error) : resolve())),
      );
    }
    // Remove the id: neither library saves or destroys a session without one. The data stays
    // readable.
    if (request.sessionID) request.sessionID = undefined;
    else request.session = Object.create(session, { sessionId: { value: undefined } });
  };
}

/** Whether the client sent this session id. Any header counts, as some apps do not use a cookie. */
const wasSent = (id: string, { headers }: McpRequest): boolean =>
  Object.values(headers).some((value) =>
    [id, encodeURIComponent(id)].some((spelling) => String(value).includes(spelling)),
  );
