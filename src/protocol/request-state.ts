import { randomUUID } from 'node:crypto';
import { createRequestStateCodec, type ElicitResult } from '@modelcontextprotocol/server';
import { getIdentityKey } from '../authorization/caller.js';
import { isRecord } from '../common/objects.js';
import type { Call } from '../invocation/call.js';
import type { EarlierRound } from '../invocation/conversation.js';
import { hashText } from '../store/keys.js';

// Replicas of two releases may read each other's states.
const FORMAT_VERSION = 1;

/** What a call remembers between rounds of questions. The client holds it and sends it back. */
export interface RequestState extends EarlierRound {
  readonly answers: Readonly<Record<string, ElicitResult>>;
}

interface Payload extends RequestState {
  readonly version: number;
  readonly call: string;
  readonly expires: number;
}

const sortKeys = (_key: string, value: unknown): unknown =>
  isRecord(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/**
 * Signs and verifies states. Each expires, and is bound to the server, caller, entry and arguments.
 */
export class RequestStates {
  constructor(
    private readonly call: Pick<Call, 'server' | 'caller' | 'entry'>,
    private readonly args: unknown,
  ) {}

  mint(state: Pick<RequestState, 'answers'>): Promise<string> {
    const issuedAt = Date.now();
    const expires = issuedAt + this.call.server.settings.confirmation.ttlMs;
    return this.codec().mint({
      ...state,
      version: FORMAT_VERSION,
      nonce: randomUUID(),
      issuedAt,
      call: this.fingerprint(),
      expires,
    });
  }

  /** `undefined` for a state that is forged, has expired or belongs to another call. */
  async verify(text: string): Promise<RequestState | undefined> {
    const payload = await this.codec()
      .verify(text, undefined as never)
      .catch(() => undefined);
    const holds =
      payload?.version === FORMAT_VERSION &&
      payload.call === this.fingerprint() &&
      payload.expires > Date.now();
    return holds ? payload : undefined;
  }

  private codec(): ReturnType<typeof createRequestStateCodec<Payload>> {
    const { secret, ttlMs } = this.call.server.settings.confirmation;
    // The codec counts whole seconds, so `expires` is what decides.
    return createRequestStateCodec<Payload>({ key: secret, ttlSeconds: Math.ceil(ttlMs / 1000) });
  }

  fingerprint(): string {
    const { server, caller, entry } = this.call;
    const parts = [
      server.settings.id,
      getIdentityKey(caller, server.settings),
      entry.kind,
      entry.info.name,
      this.args,
    ];
    return hashText(JSON.stringify(parts, sortKeys));
  }
}
