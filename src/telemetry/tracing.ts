import type { IncomingHttpHeaders } from 'node:http';
import { findPeer } from '../common/load-peer.js';

// Where every copy of @opentelemetry/api 1.x registers its providers.
const OPEN_TELEMETRY = Symbol.for('opentelemetry.js.api.1');

const loadApi = () => findPeer(() => import('@opentelemetry/api'));

/** Whether the app has set OpenTelemetry up. Until it has, nothing is loaded or recorded. */
export function isTelemetryOn(): boolean {
  const registered = (globalThis as { [OPEN_TELEMETRY]?: Record<string, unknown> })[OPEN_TELEMETRY];
  return registered !== undefined && Boolean(registered.trace ?? registered.metrics);
}

/** Runs `serve` in the trace that the request's headers name, unless a span is already active. */
export async function inCallersTrace<T>(
  headers: IncomingHttpHeaders,
  serve: () => Promise<T>,
): Promise<T> {
  const api = await loadApi();
  if (!api || api.trace.getActiveSpan()) return serve();
  return api.context.with(api.propagation.extract(api.context.active(), headers), serve);
}

/**
 * Renames the SDK's span after the tool that a built-in tool, such as `call_read_tool`, is calling.
 */
export async function nameToolSpan(name: string): Promise<void> {
  const span = (await loadApi())?.trace.getActiveSpan();
  span?.updateName(`tools/call ${name}`).setAttribute('gen_ai.tool.name', name);
}

/**
 * Passes the active trace to a route's request, which starts with no async context. It adds the
 * trace headers, and returns a function that runs code inside the trace.
 */
export async function carryTrace(
  headers: IncomingHttpHeaders,
): Promise<((run: () => void) => void) | undefined> {
  const api = await loadApi();
  if (!api) return undefined;
  const active = api.context.active();
  api.propagation.inject(active, headers);
  return (run) => api.context.with(active, run);
}
