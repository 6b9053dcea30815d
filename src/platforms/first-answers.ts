import type { IncomingMessage, ServerResponse } from 'node:http';
import type { EarlyRequest, Platform } from './platform.interface.js';

/** What `Platform.answerFirst()` has been given. */
export class FirstAnswers {
  private readonly all: Parameters<Platform['answerFirst']>[] = [];

  /** `withIp` is for an adapter whose raw request has no `ip`. */
  constructor(
    private readonly withIp = (request: IncomingMessage): EarlyRequest => request as EarlyRequest,
  ) {}

  add(...args: Parameters<Platform['answerFirst']>): void {
    this.all.push(args);
  }

  /** Answers the request if it is one of ours, and tells whether it was. */
  take(request: IncomingMessage, response: ServerResponse): boolean {
    for (const [matches, answer] of this.all) {
      if (!matches(request)) continue;
      answer(this.withIp(request), response);
      return true;
    }
    return false;
  }
}
