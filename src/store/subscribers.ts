import { randomUUID } from 'node:crypto';

interface Connections {
  open(): Promise<unknown>;
  close(): Promise<unknown>;
}

/**
 * A shared store's subscribers in this process. Each server subscribes once, so the first opens
 * the store's connections and the last closes them.
 */
export class Subscribers {
  private readonly sender = `${randomUUID()} `;
  private readonly subscriptions = new Set<{ listener: (message: string) => void }>();
  private switching: Promise<unknown> = Promise.resolve();

  constructor(private readonly connections: Connections) {}

  async add(listener: (message: string) => void): Promise<() => Promise<void>> {
    const subscription = { listener };
    this.subscriptions.add(subscription);
    try {
      await (this.subscriptions.size === 1 ? this.enqueue('open') : this.switching);
    } catch (error) {
      this.subscriptions.delete(subscription);
      throw error;
    }
    return async () => {
      if (this.subscriptions.delete(subscription) && this.subscriptions.size === 0)
        await this.enqueue('close');
    };
  }

  /**
   * Delivers a message in this process, which works even while the store is down. Returns the text
   * to send to the other replicas.
   */
  send(message: string): string {
    this.deliver(message);
    return this.sender + message;
  }

  /** Delivers a text that `send` returned on another replica, and ignores our own. */
  receive(text: string): void {
    if (!text.startsWith(this.sender)) this.deliver(text.slice(this.sender.length));
  }

  private deliver(message: string): void {
    for (const { listener } of this.subscriptions) listener(message);
  }

  private enqueue(action: keyof Connections): Promise<unknown> {
    const next = (): Promise<unknown> => this.connections[action]();
    return (this.switching = this.switching.then(next, next));
  }
}
