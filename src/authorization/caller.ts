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

/** Who sent one MCP request, before the authorizer has decided. */
export interface Sender {
  /** The adapter's own request and response. */
  readonly request: McpRequest;
  readonly response: unknown;
  readonly transport: McpTransport;
  /** As they arrived, before the app's middleware: it runs again for the route's request. */
  readonly headers: IncomingHttpHeaders;
  readonly peer: Peer;
  /** Fires when nobody waits for the answer any more. */
  readonly cancellation: Cancellation;
}

/** One admitted MCP request. */
export interface Caller extends Sender {
  readonly grant: Grant;
  /** What the request named. The rate limit has counted these. */
  readonly named: readonly Named[];
  /** What the request makes the server hold, and the account that it is charged to. */
  readonly holdings: Holdings;
  /** What is on its way to the client, where more than the answer can be sent. */
  readonly outbox?: Outbox;
}

type Identified = Pick<Caller, 'grant' | 'request' | 'headers'>;

/** Who is calling, in a way that they cannot change: by subject or, if anonymous, by address. */
export function ownerOf({ grant, request }: Identified): string {
  const { subject } = grant.authorization;
  return subject === ANONYMOUS ? `ip:${request.ip}` : `subject:${subject}`;
}

/** Tells callers apart: by subject or, for anonymous ones, by their credentials. */
export function identityOf({ grant, headers }: Identified, { confirmation }: Settings): string {
  const { subject } = grant.authorization;
  if (subject !== ANONYMOUS) return `subject:${subject}`;
  const credentials = Object.keys(headers)
    .filter(mayHoldCredential)
    .sort()
    .map((name) => [name, headers[name]]);
  return `credentials:${sign(confirmation.secret, JSON.stringify(credentials))}`;
}

/**
 * Whose share of a quota a request takes. An authorizer may admit several API keys with no subject,
 * and those are told apart. Where no credential is checked, only the address counts.
 */
export function accountOf(caller: Identified, settings: Settings): Account {
  const owner = ownerOf(caller);
  if (caller.grant.authorization.subject !== ANONYMOUS || settings.allowUnauthenticated)
    return { id: owner };
  return { id: `${owner}:${identityOf(caller, settings)}`, group: owner };
}
