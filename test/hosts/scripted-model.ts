import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { keepIdleConnections } from '../support/raw.js';
import type { Host, Shown, ToolCall } from './host.interface.js';

/** One turn: a call, calls made at once, or how to make either of the text of the last result. */
export type Step = Calls | ((previous: string) => Calls | Promise<Calls>);
type Calls = ToolCall | ToolCall[];

/**
 * A model on loopback that takes one step a turn, and keeps what the host shows it. It is the
 * host's proxy too, and refuses every request for another address.
 */
export async function startModel(host: Host, steps: Step[]) {
  const turns: (Shown & { request: string })[] = [];
  const errors: unknown[] = [];

  const taken: ToolCall[][] = [];

  async function takeTurn(request: string) {
    const shown = host.read(JSON.parse(request));
    if (turns.push({ ...shown, request }) > 2 * (steps.length + 1))
      throw new Error('The host is in a loop.');
    // Counted from the results, since a host may ask for the same turn again.
    let index = 0;
    for (let seen = 0; seen < shown.results.length; index++) seen += taken[index].length;
    const step = steps[index] ?? [];
    taken[index] = [typeof step === 'function' ? await step(shown.results.at(-1)!) : step].flat();
    return host.answer(taken[index], `turn_${turns.length}`);
  }

  const server = createServer(async (request, response) => {
    const [path] = request.url!.split('?');
    if (!path!.startsWith('/') || !host.turnPath.test(path!)) return response.writeHead(404).end();
    try {
      const events = await takeTurn(await text(request));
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
  keepIdleConnections(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    turns,
    /** The calls of each turn. The last turn of a finished conversation has none. */
    taken,
    errors,
    close: () => server.close().closeAllConnections(),
  };
}

const asSse = (event: any) =>
  `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
