import type { IncomingHttpHeaders } from 'node:http';
import type { Cancellation } from '../common/cancellation.js';
import { mayHoldCredential } from '../common/header-names.js';
import type { Outbox } from '../common/outbox.js';
import type { BatchAllowance } from '../dispatch/batch-allowance.js';
import type { Peer } from '../dispatch/synthetic-socket.js';
import type { McpRequest, McpTransport } from '../interfaces/request.interface.js';
import type { Settings } from '../options/settings.js';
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
  /** About how many bytes of the heap an HTTP request takes while it is served. */
  readonly weight?: number | undefined;
}

/** One admitted MCP request. */
export interface Caller extends Sender {
  readonly grant: Grant;
  /** What the request named. The rate limit has counted these. */
  readonly named: readonly Named[];
  /** Shared by the calls of a request that has several. */
  readonly batch?: BatchAllowance | undefined;
  /** What is on its way to the client, where more than the answer can be sent. */
  readonly outbox?: Outbox;
}

/** Whose share of a limit a request takes: its subject's or, for an anonymous one, its address's. */
export function ownerOf({ grant, request }: Caller): string {
  const { subject } = grant.authorization;
  return subject === ANONYMOUS ? `ip:${request.ip}` : `subject:${subject}`;
}

/** Tells callers apart: by subject or, for anonymous ones, by their credentials. */
export function identityOf({ grant, headers }: Caller, { confirmation }: Settings): string {
  const { subject } = grant.authorization;
  if (subject !== ANONYMOUS) return `subject:${subject}`;
  const credentials = Object.keys(headers)
    .filter(mayHoldCredential)
    .sort()
    .map((name) => [name, headers[name]]);
  return `credentials:${sign(confirmation.secret, JSON.stringify(credentials))}`;
}
