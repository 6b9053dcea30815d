import type { EventEmitter } from 'node:events';
import { answerWithin, type Driver } from './driver.js';
import { Listener, type PgClient } from './listener.js';

/** The part of a `pg` `Pool` that distinguishes it from a single `Client`. */
export interface PoolLike {
  readonly totalCount: number;
  connect(): Promise<unknown>;
}

interface Pool extends PoolLike, EventEmitter {
  readonly options: object;
  readonly Client: new (options: object) => PgClient;
  connect(): Promise<PgClient & { release(destroy?: boolean): void }>;
}

const ignore = (): void => {};

/** SQLSTATE for a serialisation failure and a deadlock. The statement has changed nothing. */
const LOST_A_RACE = /^40(?:001|P01)$/;

/**
 * Runs a statement. All of ours are safe under `read committed`. If the database defaults to a
 * stricter level and the statement loses a race, it is run again at `read committed`.
 */
async function runStatement(
  client: PgClient,
  text: string,
  values?: unknown[],
): Promise<unknown[]> {
  try {
    return (await client.query(text, values)).rows;
  } catch (error) {
    if (!LOST_A_RACE.test((error as { code?: string }).code ?? '')) throw error;
  }
  await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
  const { rows } = await client.query(text, values);
  await client.query('COMMIT');
  return rows;
}

export function poolDriver(given: PoolLike, timeoutMs: number): Driver {
  const pool = given as Pool;
  // The pool emits `error` when an idle connection breaks, and with no listener that ends the
  // process. Connections outlive the app, and even `pool.end()`, so the listener is never removed.
  if (!pool.listeners('error').includes(ignore)) pool.on('error', ignore);
  return {
    // Not `pool.query()`, which would still send a statement after we have timed out waiting.
    async query<Row>(text: string, values?: unknown[]) {
      const waiting = pool.connect();
      const client = await answerWithin(timeoutMs, waiting).catch((error: unknown) => {
        waiting.then((late) => late.release(), ignore);
        throw error;
      });
      client.on('error', ignore);
      try {
        const rows = await answerWithin(timeoutMs, runStatement(client, text, values));
        client.off('error', ignore).release();
        return rows as Row[];
      } catch (error) {
        client.release(true);
        throw error;
      }
    },

    // Use a separate connection. One from the pool would starve a small pool, and block
    // `pool.end()`.
    async listen(channel, receive) {
      const listener = new Listener(() => new pool.Client(pool.options), {
        channel,
        receive,
        timeoutMs,
      });
      await listener.open();
      return () => listener.close();
    },
  };
}
