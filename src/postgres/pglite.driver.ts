import type { Driver } from './driver.js';

/** The part of a `PGlite` that the store uses. */
export interface PGliteLike {
  readonly closed: boolean;
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  listen(channel: string, callback: (payload: string) => void): Promise<() => Promise<void>>;
}

export const pgliteDriver = (database: PGliteLike): Driver => ({
  query: async <Row>(text: string, values?: unknown[]) =>
    (await database.query(text, values)).rows as Row[],

  async listen(channel, receive) {
    const stop = await database.listen(channel, receive);
    // The app may close its database first.
    return async () => (database.closed ? undefined : stop());
  },
});
