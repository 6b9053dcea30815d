import type { Caller } from '../authorization/caller.js';
import { ShutdownError } from '../common/cancellation.js';
import type { Outbox } from '../common/outbox.js';
import { jsonReply, type Reply } from '../common/reply.js';

// The SDK speaks Web `Request` and `Response`; the adapters speak Node's.

export function onDisconnect({ cancellation }: Caller, listener: () => void): void {
  cancellation.onCancel((reason) => reason instanceof ShutdownError || listener());
}

export function toWebRequest(caller: Caller, path: string): Request {
  const headers = new Headers();
  for (const [name, value] of Object.entries(caller.headers)) {
    if (!name.startsWith(':') && value !== undefined) headers.set(name, String(value));
  }
  // The SDK refuses a 2025 client that does not list both. `toReply` gives it what it can read.
  if (caller.request.method === 'POST')
    headers.set('accept', 'application/json, text/event-stream');
  const controller = new AbortController();
  const request = new Request(`http://localhost${path}`, {
    method: caller.request.method,
    headers,
    signal: controller.signal,
  });
  // The closure holds `request`, since a collected Request's signal stops following its controller.
  onDisconnect(caller, () => request.signal.aborted || controller.abort());
  return request;
}

/**
 * With `collect`, an event stream that turns out to hold nothing but the answers becomes plain
 * JSON: the SDK's 2025 transport must choose before the handler has run.
 */
export async function toReply(
  response: Response,
  caller: Caller & { readonly outbox: Outbox },
  collect?: { isBatch: boolean },
): Promise<Reply> {
  const { status } = response;
  const sessionId = response.headers.get('mcp-session-id');
  const session = sessionId ? { 'mcp-session-id': sessionId } : undefined;
  if (!response.body) return { status, headers: { ...session } };
  if (!response.headers.get('content-type')?.startsWith('text/event-stream')) {
    const allow = response.headers.get('allow');
    return jsonReply(status, Buffer.from(await response.arrayBuffer()), {
      ...session,
      ...(allow && { allow }),
    });
  }

  const reader: ReadableStreamDefaultReader<Uint8Array> = response.body.getReader();
  const stop = (): void => void reader.cancel().catch(() => {});
  onDisconnect(caller, stop);
  const read: Uint8Array[] = [];
  if (collect) {
    const canStream = /text\/(?:event-stream|\*)|\*\/\*/.test(caller.headers.accept ?? '*/*');
    const answers: string[] = [];
    for (;;) {
      const { done, value } = await reader.read();
      if (done && answers.length === 0) return { status: 503, headers: {} };
      if (done)
        return jsonReply(status, collect.isBatch ? `[${answers.join(',')}]` : answers[0]!, session);
      const data = readEventData(value);
      if (canStream) read.push(value);
      if (data && !('method' in JSON.parse(data))) answers.push(data);
      else if (canStream) break;
    }
  }
  const { outbox } = caller;
  // Adapters send the headers with the first bytes, and a stream may stay silent for long.
  if (caller.request.method === 'GET') outbox.send(Buffer.from(': open\n\n'));
  outbox.onFinish(stop);
  void pump(read, reader, outbox);
  return {
    status,
    headers: {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
      ...session,
    },
    body: outbox,
  };
}

/** The JSON in one server-sent event. The SDK writes a whole event at a time. */
const readEventData = (event: Uint8Array): string | undefined =>
  /^data: ([^\n]+)/m.exec(new TextDecoder().decode(event))?.[1];

/** The SDK queues events without limit, so they are taken from it as soon as they are there. */
async function pump(
  first: Uint8Array[],
  reader: ReadableStreamDefaultReader<Uint8Array>,
  outbox: Outbox,
): Promise<void> {
  const send = (event: Uint8Array): void =>
    outbox.send(Buffer.from(event.buffer, event.byteOffset, event.byteLength), () => {
      const data = readEventData(event);
      return data === undefined ? undefined : JSON.parse(data);
    });
  first.splice(0).forEach(send);
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) send(next.value);
    outbox.finish();
  } catch {
    outbox.destroy();
  }
}
