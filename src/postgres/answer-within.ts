import { TIMED_OUT, within } from '../common/within.js';

/** Rejects when PostgreSQL takes longer than `timeoutMs`. */
export async function answerWithin<T>(timeoutMs: number, pending: Promise<T>): Promise<T> {
  const answer = await within(timeoutMs, pending);
  if (answer === TIMED_OUT) throw new Error(`PostgreSQL did not answer within ${timeoutMs} ms.`);
  return answer;
}
