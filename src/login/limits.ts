const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

export const LIMITS = {
  /** From the start of an authorization to its consent. */
  signInMs: 15 * MINUTE_MS,
  unusedClientMs: DAY_MS,
  /** From the last time that it got tokens. */
  usedClientMs: 400 * DAY_MS,
  clientBytes: 8192,
  /** Of anything that is fetched for a client, such as its keys. */
  fetchedBytes: 65_536,
  /** For one user. */
  connections: 100,
} as const;
