import { TIMED_OUT, within } from '../common/within.js';

/** What the store needs of a database, the same for a pool and for PGlite. */
export interface Driver {
  /** Runs one statement, and gives its rows. */
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Listens on a channel, and returns a function that stops listening. */
  listen(channel: string, receive: (text: string) => void): Promise<() => Promise<void>>;
}

/** Rejects when PostgreSQL takes longer than `timeoutMs`. */
export async function answerWithin<T>(timeoutMs: number, pending: Promise<T>): Promise<T> {
  const answer = await within(timeoutMs, pending);
  if (answer === TIMED_OUT) throw new Error(`PostgreSQL did not answer within ${timeoutMs} ms.`);
  return answer;
}
