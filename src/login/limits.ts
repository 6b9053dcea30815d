const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

export const LIMITS = {
  /** How long a user has from the start of an authorization to its consent. */
  signInMs: 15 * MINUTE_MS,
  /** How long a registered client is kept if it never gets tokens. */
  unusedClientMs: DAY_MS,
  /** How long any other client is kept after it last got tokens. */
  usedClientMs: 400 * DAY_MS,
  /** The size of a client's registration or metadata document. */
  clientBytes: 8192,
  /** The size of anything that is fetched for a client, such as its keys. */
  fetchedBytes: 65_536,
  /** How many connections one user may have. */
  connections: 100,
} as const;
