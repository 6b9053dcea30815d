import { lookup } from 'node:dns';
import type { IncomingMessage } from 'node:http';
import { Agent as HttpsAgent, request } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { Readable } from 'node:stream';
import { isPublicAddress } from '../rate-limits.js';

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
 * GETs a URL that a stranger chose: over https, from a public address, and with no redirect. It is
 * not `fetch`, which follows the app's global dispatcher, and so perhaps a proxy inside the network.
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
  return new Response(Readable.toWeb(answer) as ReadableStream, { headers });
}
