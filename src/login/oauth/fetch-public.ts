import { lookup } from 'node:dns';
import type { IncomingMessage } from 'node:http';
import { Agent as HttpsAgent, request } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { isPublicAddress } from '../addresses.js';
import { LIMITS } from '../limits.js';

const refusePrivate = (address: string): Error =>
  new Error(`${address} is not a public address, so nothing is fetched from it`);

/** The socket connects to what this gives, so a name cannot pass the check and then change. */
const lookUpPublic: LookupFunction = (hostname, options, done) =>
  lookup(hostname, { ...options, all: true }, (error, addresses) => {
    if (error) return done(error, '');
    const forbidden = addresses.find(({ address }) => !isPublicAddress(address));
    if (forbidden) done(refusePrivate(forbidden.address), '');
    else if (options.all) done(null, addresses);
    else done(null, addresses[0]!.address, addresses[0]!.family);
  });

/**
 * GETs JSON from a URL that a stranger chose: over https, from a public address, and with no
 * redirect. `fetch` would use the app's global dispatcher, which may be a proxy inside the network.
 */
export async function fetchPublic(url: URL, signal: AbortSignal | undefined): Promise<Response> {
  const literal = url.hostname.replace(/^\[|\]$/g, '');
  if (isIP(literal) && !isPublicAddress(literal)) throw refusePrivate(literal);
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    const headers = { accept: 'application/json', 'user-agent': 'nestjs-mcp-controllers' };
    const options = { headers, signal, lookup: lookUpPublic, agent: new HttpsAgent() };
    request(url, options, resolve).on('error', reject).end();
  });
  if (answer.statusCode !== 200) {
    answer.destroy();
    throw new Error(`it answered ${answer.statusCode}`);
  }
  const headers = Object.entries(answer.headers).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  return new Response(await readJsonText(answer), { headers });
}

/** Read here, so that a body that breaks off, or a maintenance page, counts as a failed fetch. */
async function readJsonText(answer: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of answer as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > LIMITS.fetchedBytes) throw new Error(`it sent over ${LIMITS.fetchedBytes} bytes`);
    chunks.push(chunk);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  try {
    JSON.parse(text);
  } catch {
    throw new Error('its answer is not JSON');
  }
  return text;
}
