import type { IncomingHttpHeaders } from 'node:http';
import type { Cancellation } from '../common/cancellation.js';
import { mayHoldCredential } from '../common/header-names.js';
import type { Outbox } from '../common/outbox.js';
import type { Peer } from '../dispatch/synthetic-socket.js';
import type { McpRequest, McpTransport } from '../interfaces/request.interface.js';
import type { Settings } from '../options/settings.js';
import type { Holdings } from '../quota/holdings.js';
import type { Account } from '../quota/quota.js';
import { sign } from '../store/keys.js';
import type { Named } from './authorize.js';
import { ANONYMOUS, type Grant } from './grant.js';

/** The sender of one MCP request, before the authorizer has run. */
export interface Sender {
  /** The adapter's request and response objects. */
  readonly request: McpRequest;
  readonly response: unknown;
  readonly transport: McpTransport;
  /** The headers as they arrived, since the app's middleware runs again for the route's request. */
  readonly headers: IncomingHttpHeaders;
  readonly peer: Peer;
  /** Fires when the caller no longer waits for the response. */
  readonly cancellation: Cancellation;
}

/** The sender of one MCP request, after the authorizer has admitted it. */
export interface Caller extends Sender {
  readonly grant: Grant;
  /** The entries that the request asks for. The rate limit has already counted them. */
  readonly named: readonly Named[];
  /** The request's memory charges, and the account that they count against. */
  readonly holdings: Holdings;
  /** The queue of messages to the client, if the transport can send more than the response. */
  readonly outbox?: Outbox;
}

type Identified = Pick<Caller, 'grant' | 'request' | 'headers'>;

/** A key that the caller cannot vary: their subject or, if they are anonymous, their IP address. */
export function getOwnerKey({ grant, request }: Identified): string {
  const { subject } = grant.authorization;
  return subject === ANONYMOUS ? `ip:${request.ip}` : `subject:${subject}`;
}

/** A key that tells callers apart: their subject or, if anonymous, a hash of their credentials. */
export function getIdentityKey({ grant, headers }: Identified, { confirmation }: Settings): string {
  const { subject } = grant.authorization;
  if (subject !== ANONYMOUS) return `subject:${subject}`;
  const credentials = Object.keys(headers)
    .filter(mayHoldCredential)
    .sort()
    .map((name) => [name, headers[name]]);
  return `credentials:${sign(confirmation.secret, JSON.stringify(credentials))}`;
}

/**
 * The quota account of a request. Callers who were admitted with no subject, as by different API
 * keys, get an account for each credential. If nothing checks credentials, only the address counts.
 */
export function getAccount(caller: Identified, settings: Settings): Account {
  const owner = getOwnerKey(caller);
  if (caller.grant.authorization.subject !== ANONYMOUS || settings.allowUnauthenticated)
    return { id: owner };
  return { id: `${owner}:${getIdentityKey(caller, settings)}`, group: owner };
}
