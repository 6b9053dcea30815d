import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../authorization/caller.js';
import { Failure, INVALID_REQUEST } from '../common/failure.js';
import { Outbox } from '../common/outbox.js';
import { refusalReply, type Reply } from '../common/reply.js';
import type { Server } from '../invocation/server.interface.js';
import type { JsonBody } from '../platforms/endpoint.interface.js';
import type { HttpProtocol } from '../protocol/http-protocol.js';
import { isListen, namedBy } from '../protocol/named-by.js';
import { ParseQueue } from './parse-queue.js';

const MISNAMED = Failure.refusal(400, 'What this request names is not well-formed.', {
  code: INVALID_REQUEST,
});

/** Serves the requests that were admitted by their outline, a few at a time. */
export class LargeRequests {
  private readonly queue = new ParseQueue();

  constructor(private readonly server: Server) {}

  async serve(
    protocol: HttpProtocol,
    caller: Caller,
    json: JsonBody,
    outline: unknown,
  ): Promise<Reply> {
    const { timeoutMs } = this.server.settings.limits;
    const leave = await this.queue.enter(json.weight, timeoutMs, caller.cancellation);
    if (!leave) {
      const reason = `Too many large requests at once: this one found no memory within limits.timeoutMs (${timeoutMs} ms). Nothing was run. Try again later.`;
      return refusalReply(Failure.refusal(503, reason), outline);
    }
    let reply: Reply | undefined;
    try {
      const body = json.parse();

      // What runs must be what the authorizer was asked about.
      if (!isDeepStrictEqual(namedBy(this.server, body).flat(), caller.named))
        return refusalReply(MISNAMED, outline);
      return (reply = await protocol.serve(caller, body));
    } finally {
      // A call that streams its progress is still running.
      if (reply?.body instanceof Outbox && !isListen(outline)) reply.body.onFinish(leave);
      else leave();
    }
  }
}
