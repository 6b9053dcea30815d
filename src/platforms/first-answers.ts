import type { IncomingMessage, ServerResponse } from 'node:http';
import type { EarlyRequest, Platform } from './platform.interface.js';

/** The handlers registered with `Platform.answerFirst()`. */
export class FirstAnswers {
  private readonly all: Parameters<Platform['answerFirst']>[] = [];

  /** `withIp` adds `ip` to the raw request, for an adapter that does not set it there. */
  constructor(
    private readonly withIp = (request: IncomingMessage): EarlyRequest => request as EarlyRequest,
  ) {}

  add(...args: Parameters<Platform['answerFirst']>): void {
    this.all.push(args);
  }

  /** Answers the request if a handler matches it, and returns whether one did. */
  take(request: IncomingMessage, response: ServerResponse): boolean {
    for (const [matches, answer] of this.all) {
      if (!matches(request)) continue;
      answer(this.withIp(request), response);
      return true;
    }
    return false;
  }
}
