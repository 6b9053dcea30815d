import { describeOversized } from '../limits.js';

const [LF, CR] = [0x0a, 0x0d];

/**
 * Returns a function that takes each chunk of an event stream, and returns the size so far of the
 * largest event in that chunk.
 */
function eventMeter(): (chunk: Uint8Array) => number {
  let size = 0;
  let previous = LF;
  return (chunk) => {
    let largest = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]!;
      const endsBlankLine =
        previous === LF ? byte === LF || byte === CR : previous === CR && byte === CR;
      size = endsBlankLine ? 0 : size + 1;
      if (size > largest) largest = size;
      previous = byte;
    }
    return largest;
  };
}

/**
 * Wraps a response so that its body fails at a message over `maxBytes`. If the SDK reads `body` as
 * a stream, each event is a message. If it calls `text()` or `json()`, the whole body is one. The
 * content type cannot decide this, because a server may send any.
 */
export function limitResponse(
  response: Response,
  maxBytes: number,
  onExcess: (error: Error) => void,
): Response {
  if (!response.body) return response;
  let total = 0;
  let measure = (chunk: Uint8Array): number => (total += chunk.length);
  const body = response.body.pipeThrough(
    new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        if (measure(chunk) <= maxBytes) return controller.enqueue(chunk);
        const error = new Error(describeOversized('message', maxBytes));
        onExcess(error);
        throw error;
      },
    }),
  );
  const measureEvent = eventMeter();
  // The constructor takes no `url`, and refuses some statuses that a server can send.
  const { status, statusText, ok, url, redirected, headers } = response;
  const copied = Object.entries({ status, statusText, ok, url, redirected });
  const limited = new Response(body, { headers });
  return Object.defineProperties(limited, {
    ...Object.fromEntries(copied.map(([name, value]) => [name, { value }])),
    // Under jest, Node's own `json()` makes objects of another realm, which fail `toStrictEqual`.
    json: { value: async (): Promise<unknown> => JSON.parse(await limited.text()) },
    body: {
      get() {
        measure = measureEvent;
        return body;
      },
    },
  });
}
