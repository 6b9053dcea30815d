import { setImmediate } from 'node:timers/promises';
import type { ServerContext } from '@modelcontextprotocol/server';
import type { Outbox } from '../common/outbox.js';
import type { McpCall } from '../interfaces/context.interface.js';
import type { Progress } from '../invocation/conversation.js';

/** Gives each request one sender. A 2025 client's questions run the handler again in one request. */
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
   * A handler that awaits this is slowed to its client's pace. One that does not loses the steps
   * that it reports meanwhile.
   */
  async send({ mcpReq }: ServerContext, step: Progress, call: McpCall): Promise<void> {
    const progressToken = mcpReq._meta?.progressToken;
    if (progressToken === undefined || this.isWaiting) return;
    // Nobody listens any more, and a loop that goes on must not hold up the process.
    if (call.signal.aborted) return setImmediate();
    // The protocol says that progress must increase.
    if (!Number.isFinite(step.progress) || step.progress <= this.last) return;
    this.last = step.progress;
    // The client may be gone, which is no fault of the handler's.
    await mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, ...step } })
      .catch(() => {});
    if (!this.outbox?.isBehind || this.isWaiting) return;
    this.isWaiting = true;
    await this.outbox.caughtUp(call.signal);
    this.isWaiting = false;
  }
}
