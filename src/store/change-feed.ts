import type { ServerEvent, ServerEventBus } from '@modelcontextprotocol/server';
import { logError } from '../common/log-error.js';
import type { McpStore } from '../interfaces/store.interface.js';

// During a rolling deploy, replicas of two releases share the store.
const FORMAT_VERSION = 1;

/** One server's change notifications, carried by the store to every replica. */
export class ChangeFeed implements ServerEventBus {
  private readonly listeners = new Set<(event: ServerEvent) => void>();
  private unsubscribe: (() => void | Promise<void>) | undefined;

  constructor(
    private readonly server: string,
    private readonly store: McpStore,
  ) {}

  async start(): Promise<void> {
    this.unsubscribe = await this.store.subscribe((message) => this.receive(message));
  }

  async stop(): Promise<void> {
    await this.unsubscribe?.();
  }

  publish(event: ServerEvent): void {
    this.store
      .publish(JSON.stringify({ version: FORMAT_VERSION, server: this.server, event }))
      .catch((error: unknown) => logError('A change notification could not be sent', error));
  }

  subscribe(listener: (event: ServerEvent) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  private receive(message: string): void {
    try {
      const { version, server, event } = JSON.parse(message);
      if (version !== FORMAT_VERSION || server !== this.server) return;
      for (const listener of this.listeners) listener(event);
    } catch (error) {
      logError('A change notification could not be delivered', error);
    }
  }
}
