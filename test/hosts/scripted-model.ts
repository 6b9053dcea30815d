import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Host, Shown, ToolCall } from './host.interface.js';

/** A call, or how to make it of the text of the result before it. */
export type Step = ToolCall | ((previous: string) => ToolCall);

/**
 * A model on loopback that makes one call a turn, and keeps what the host shows it. It is the
 * host's proxy too, and refuses every request for another address.
 */
export async function startModel(host: Host, steps: Step[]) {
  const turns: (Shown & { request: string })[] = [];
  const errors: unknown[] = [];

  function takeTurn(request: string) {
    const shown = host.read(JSON.parse(request));
    if (turns.push({ ...shown, request }) > 2 * (steps.length + 1))
      throw new Error('The host is in a loop.');
    const step = steps[shown.results.length];
    const call = typeof step === 'function' ? step(shown.results.at(-1)!) : step;
    return host.answer(call, `turn_${turns.length}`);
  }

  const server = createServer(async (request, response) => {
    const [path] = request.url!.split('?');
    if (!path!.startsWith('/') || !host.turnPath.test(path!)) return response.writeHead(404).end();
    try {
      const events = takeTurn(await text(request));
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(events.map(asSse).join(''));
    } catch (error) {
      errors.push(error);
      // Hosts try again after a 5xx.
      response.writeHead(400).end();
    }
  });
  server.on('connect', (_request, socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    turns,
    errors,
    close: () => server.close().closeAllConnections(),
  };
}

const asSse = (event: any) =>
  `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
