import { sentTooMuch } from '../limits.js';

const [LF, CR] = [0x0a, 0x0d];

/** Gives, for each chunk of an event stream, the size of the largest event that it adds to. */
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
 * The same response, whose body fails at a message of more than `maxBytes`. The SDK reads `body` as
 * events, which it does not keep, and `text()` and `json()` whole. How it reads decides what one
 * message is, since a server may give any content type.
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
        const error = new Error(sentTooMuch('message', maxBytes));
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
