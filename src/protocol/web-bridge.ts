import type { Caller } from '../authorization/caller.js';
import { ShutdownError } from '../common/cancellation.js';
import type { Outbox } from '../common/outbox.js';
import { jsonReply, type Reply } from '../common/reply.js';

// Converts between Node's requests and responses and the Web ones that the SDK uses.

export function onDisconnect({ cancellation }: Caller, listener: () => void): void {
  cancellation.onCancel((reason) => reason instanceof ShutdownError || listener());
}

export function toWebRequest(caller: Caller, path: string): Request {
  const headers = new Headers();
  for (const [name, value] of Object.entries(caller.headers)) {
    if (!name.startsWith(':') && value !== undefined) headers.set(name, String(value));
  }
  // The SDK refuses a 2025 client that does not accept both. `toReply` honours the real header.
  if (caller.request.method === 'POST')
    headers.set('accept', 'application/json, text/event-stream');
  const controller = new AbortController();
  const request = new Request(`http://localhost${path}`, {
    method: caller.request.method,
    headers,
    signal: controller.signal,
  });
  // This closure keeps `request` alive: once collected, its signal would stop following
  // `controller`.
  onDisconnect(caller, () => request.signal.aborted || controller.abort());
  return request;
}

/**
 * Converts the SDK's response. With `collect`, an event stream that holds only the answers becomes
 * plain JSON, because the SDK's 2025 transport must choose a stream before the handler has run.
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
  // Send a comment now: adapters hold the headers until the first bytes, which may come much later.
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
function readEventData(event: Uint8Array): string | undefined {
  // No pattern: one that repeats over megabytes can overflow V8's stack.
  const lines = new TextDecoder().decode(event).split('\n');
  return lines.find((line) => line.startsWith('data: '))?.slice('data: '.length);
}

/** Moves events to the outbox at once, because the SDK's own queue has no limit. */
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
