import type { EventEmitter } from 'node:events';
import { answerWithin, type Driver } from './driver.js';
import { Listener, type PgClient } from './listener.js';

/** The part of a `Pool` of `pg` that tells it from a single client. */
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
 * Each statement is safe under `read committed`. Where the database's default is stricter, one that
 * meets another fails, and is then run again at that level.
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
  return {
    // Not `pool.query()`, which would still send a statement that we have given up on.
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

    // A connection held from the pool would starve a small one, and keep `pool.end()` waiting.
    async listen(channel, receive) {
      const listener = new Listener(() => new pool.Client(pool.options), {
        channel,
        receive,
        timeoutMs,
      });
      // An idle connection that breaks ends the process, unless something listens for it.
      const onIdleError = (): void => {};
      pool.on('error', onIdleError);
      await listener.open();
      return () => {
        pool.off('error', onIdleError);
        return listener.close();
      };
    },
  };
}
