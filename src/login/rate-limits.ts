import { isIPv6 } from 'node:net';
import { foldAccents } from '../common/fold-accents.js';
import type { SealedRecords } from '../store/sealed-records.js';

export const RATE_WINDOW_MS = 15 * 60_000;

/** How many of each one window allows. */
const RATES = {
  passwordsForAccount: 10,
  passwordsFromAddress: 30,
  registrationsFromAddress: 60,
  authorizationsFromAddress: 300,
  fetchesFromAddress: 300,
  refreshesOfConnection: 60,
} as const;

export type Rate = keyof typeof RATES;

/** Counts in the store, so that all replicas share each limit. */
export class RateLimits {
  constructor(private readonly records: SealedRecords) {}

  /** Counts one use, and tells whether it is within the limit. */
  async allows(rate: Rate, key: string): Promise<boolean> {
    return (await this.records.add(`${rate}:${key}`, 1, RATE_WINDOW_MS)) <= RATES[rate];
  }

  async giveBack(rate: Rate, key: string): Promise<void> {
    await this.records.add(`${rate}:${key}`, -1, RATE_WINDOW_MS);
  }
}

/** Whoever has one IPv6 address has its whole /64, so that counts as one address. */
export function addressOf(ip: string | undefined = ''): string {
  if (!isIPv6(ip)) return ip;
  if (ip.includes('.')) return ip.slice(ip.lastIndexOf(':') + 1);
  const [head = [], tail = []] = ip.split('::').map((part) => (part ? part.split(':') : []));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => parseInt(group, 16))
    .join(':');
}

/** Apps differ in how they compare names, so spellings that any might take as one count as one. */
export const foldUsername = (username: string): string =>
  foldAccents(username)
    .replace(/[\p{M}\p{C}\s]/gu, '')
    .toLowerCase();
