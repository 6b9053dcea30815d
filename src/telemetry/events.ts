import { channel } from 'node:diagnostics_channel';
import { Injectable } from '@nestjs/common';
import { logError } from '../common/log-error.js';

const TOOL_COMPLETE = 'mcp.tool.complete';

/** A tool call has ended. It holds nothing of the caller, the arguments or the result. */
export interface McpToolCompleteEvent {
  /** The server's `id`. */
  readonly server: string;
  /** Such as `PATCH /projects/:id`; `null` for a standalone tool. */
  readonly route: string | null;
  readonly tool: string;
  readonly outcome: 'success' | 'error' | 'cancelled';
  readonly durationMs: number;
}

/** Events of all the app's MCP servers. They are published on `diagnostics_channel` too. */
@Injectable()
export class McpEvents {
  private readonly channel = channel(TOOL_COMPLETE);
  private readonly listeners = new Set<(event: McpToolCompleteEvent) => unknown>();

  /** Adds a listener, and returns a function that removes it. */
  on(name: 'mcp.tool.complete', listener: (event: McpToolCompleteEvent) => unknown): () => void {
    if (name !== TOOL_COMPLETE) {
      throw new TypeError(`There is no MCP event "${String(name)}". Use "mcp.tool.complete".`);
    }
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** @internal */
  get observed(): boolean {
    return this.listeners.size > 0 || this.channel.hasSubscribers;
  }

  /** @internal */
  emit(event: McpToolCompleteEvent): void {
    Object.freeze(event);
    // Deferred until the response is on its way, so that a listener cannot delay it.
    setImmediate(() => {
      this.channel.publish(event);
      for (const listener of this.listeners) {
        Promise.resolve(event)
          .then(listener)
          .catch((error: unknown) => logError(`A listener of ${TOOL_COMPLETE} failed`, error));
      }
    });
  }
}
