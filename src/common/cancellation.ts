/** A cheap `AbortController`. The real one is created only if `signal` is read, which is rare. */
export class Cancellation {
  reason: Error | undefined;
  private controller: AbortController | undefined;
  private listeners: ((reason: Error) => void)[] = [];

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.reason) this.controller.abort(this.reason);
    return this.controller.signal;
  }

  cancel(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    this.controller?.abort(reason);
    for (const listener of this.listeners.splice(0)) listener(reason);
  }

  /** Calls the listener once: on cancellation, or immediately if that has already happened. */
  onCancel(listener: (reason: Error) => void): void {
    if (this.reason) listener(this.reason);
    else this.listeners.push(listener);
  }

  /** Removes a listener, so that what it refers to can be freed. */
  offCancel(listener: (reason: Error) => void): void {
    const index = this.listeners.lastIndexOf(listener);
    if (index >= 0) this.listeners.splice(index, 1);
  }
}

export const abortError = (message: string): Error => new DOMException(message, 'AbortError');

/**
 * The reason for cancelling a call at shutdown. Its caller is still connected, and gets an error.
 */
export class ShutdownError extends Error {
  constructor() {
    super('The server is shutting down.');
  }
}
