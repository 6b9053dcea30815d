import { isIP } from 'node:net';
import { Logger } from '@nestjs/common';
import { foldAccents } from '../common/fold-accents.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { SealedRecords } from '../store/sealed-records.js';
import { dropPort, isPublicAddress, toNetwork } from './addresses.js';

export const RATE_WINDOW_MS = 15 * 60_000;

/** The most of each that is allowed within `RATE_WINDOW_MS`. */
const RATES = {
  passwordsForAccount: 100,
  passwordsForAccountFromAddress: 10,
  passwordsFromAddress: 30,
  registrationsFromAddress: 60,
  authorizationsFromAddress: 300,
  fetchesFromAddress: 300,
  refreshesOfConnection: 60,
} as const;

export type Rate = keyof typeof RATES;

type AddressedRequest = Pick<McpRequest, 'ip' | 'headers'> & {
  readonly socket?: { readonly remoteAddress?: string | undefined };
};

/** Counts in the store, so that all replicas share each limit. */
export class RateLimits {
  private hasWarnedOfProxy = false;

  constructor(private readonly records: SealedRecords) {}

  /** Counts one use, and tells whether it is within the limit. */
  async allows(rate: Rate, key: string): Promise<boolean> {
    return (await this.records.add(`${rate}:${key}`, 1, RATE_WINDOW_MS)) <= RATES[rate];
  }

  /** Takes back a use that turned out not to count, such as a right password. */
  async giveBack(rate: Rate, key: string): Promise<void> {
    await this.records.add(`${rate}:${key}`, -1, RATE_WINDOW_MS);
  }

  /**
   * The address that a request is counted against. Behind a proxy that the app does not trust, all
   * users would have the proxy's, so the entry that the proxy added to X-Forwarded-For stands in.
   */
  addressFor({ ip = '', headers, socket }: AddressedRequest): string {
    const entries = String(headers['x-forwarded-for'] ?? '').split(',');
    const forwarded = dropPort(entries.at(-1)!.trim());
    const isProxied =
      ip === (socket?.remoteAddress ?? '') && !isPublicAddress(ip) && isIP(forwarded);
    if (!isProxied || forwarded === ip) return toNetwork(dropPort(ip));
    if (!this.hasWarnedOfProxy) {
      new Logger('McpModule').warn(
        "The login gets requests through a proxy that the app does not trust, and counts them by X-Forwarded-For. Set Express's `trust proxy`, or Fastify's `trustProxy`.",
      );
    }
    this.hasWarnedOfProxy = true;
    return toNetwork(forwarded);
  }
}

/** An app may take `Ada` and `adá` for one account, so their wrong passwords are counted together. */
export const foldUsername = (username: string): string =>
  foldAccents(username)
    .replace(/[\p{M}\p{C}\s]/gu, '')
    .toLowerCase();
