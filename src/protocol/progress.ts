import { setImmediate } from 'node:timers/promises';
import type { ServerContext } from '@modelcontextprotocol/server';
import type { Outbox } from '../common/outbox.js';
import type { McpCall } from '../interfaces/context.interface.js';
import type { Progress } from '../invocation/conversation.js';

/**
 * Keeps one sender for each request, as a 2025 client's request may run its handler several times.
 */
export function progressSenders(): (context: ServerContext, outbox?: Outbox) => ProgressSender {
  const senders = new WeakMap<AbortSignal, ProgressSender>();
  return ({ mcpReq: { signal } }, outbox) => {
    if (!senders.has(signal)) senders.set(signal, new ProgressSender(outbox));
    return senders.get(signal)!;
  };
}

/** Sends one request's progress, through every run of its handler. */
export class ProgressSender {
  private last = -Infinity;
  private isWaiting = false;

  constructor(private readonly outbox: Outbox | undefined) {}

  /**
   * A handler that awaits this is slowed to the pace at which its client reads. If it does not
   * await, the updates that it reports while the client is behind are dropped.
   */
  async send({ mcpReq }: ServerContext, step: Progress, call: McpCall): Promise<void> {
    const progressToken = mcpReq._meta?.progressToken;
    if (progressToken === undefined || this.isWaiting) return;
    // The call was cancelled. Yield, so that a loop that keeps reporting cannot block the process.
    if (call.signal.aborted) return setImmediate();
    // The protocol says that progress must increase.
    if (!Number.isFinite(step.progress) || step.progress <= this.last) return;
    this.last = step.progress;
    // The client may have left, which must not fail the handler.
    await mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, ...step } })
      .catch(() => {});
    if (!this.outbox?.isBehind || this.isWaiting) return;
    this.isWaiting = true;
    await this.outbox.caughtUp(call.signal);
    this.isWaiting = false;
  }
}
