/** An `AbortController` that is made only when someone asks for its signal: few calls do. */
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

  /** Calls the listener once, and at once when already cancelled. */
  onCancel(listener: (reason: Error) => void): void {
    if (this.reason) listener(this.reason);
    else this.listeners.push(listener);
  }

  /** Lets go of a listener, and so of all that it keeps in memory. */
  offCancel(listener: (reason: Error) => void): void {
    const index = this.listeners.lastIndexOf(listener);
    if (index >= 0) this.listeners.splice(index, 1);
  }
}

export const abortError = (message: string): Error => new DOMException(message, 'AbortError');

/** Cancels a call whose caller is still there to be told. */
export class ShutdownError extends Error {
  constructor() {
    super('The server is shutting down.');
  }
}
