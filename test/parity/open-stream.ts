import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { modern, rpc } from '../support/raw.js';

/** Not with `fetch`, which opens a spare connection on a hang-up. Fastify 4's close() waits for it. */
export async function openStream(url: string, headers = {}): Promise<IncomingMessage> {
  const listen = modern(rpc('subscriptions/listen', { notifications: { toolsListChanged: true } }));
  const { 'mcp-name': _, ...named } = listen.headers;
  const outgoing = request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...named, ...headers },
  });
  const [stream] = await once(outgoing.end(JSON.stringify(listen.body)), 'response');
  const [acknowledgement] = await once(stream, 'data');
  expect(String(acknowledgement)).toContain('acknowledged');
  return stream;
}
