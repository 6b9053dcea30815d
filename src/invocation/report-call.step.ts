import { Failure } from '../common/failure.js';
import type { ToolSuccess } from '../results/tool-success.js';
import type { McpToolCompleteEvent } from '../telemetry/events.js';
import type { NextStep, Step, ToolCall } from './call.js';

/** Emits `mcp.tool.complete` when a call has ended. A question does not end it. */
export const reportCall: Step = {
  appliesTo: () => true,
  run: (call, next) => (call.server.events.observed ? runAndReport(call, next) : next(call)),
};

async function runAndReport(call: ToolCall, next: NextStep): Promise<ToolSuccess> {
  const { server, caller, entry } = call;
  const started = performance.now();
  const emit = (outcome: McpToolCompleteEvent['outcome']): void =>
    server.events.emit({
      server: server.settings.id,
      route: entry.info.method ? `${entry.info.method} ${entry.info.path}` : null,
      tool: entry.info.name,
      outcome,
      durationMs: performance.now() - started,
    });

  try {
    const result = await next(call);
    emit('success');
    return result;
  } catch (error) {
    if (error instanceof Failure) emit(caller.cancellation.reason ? 'cancelled' : 'error');
    throw error;
  }
}
