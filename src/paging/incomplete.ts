import { Failure } from '../common/failure.js';

/** The one way in which `all` ends when it cannot be sure of having every row. */
export const incomplete = (reason: string, status = 409): Failure =>
  Failure.of(
    status,
    'incomplete',
    `${reason} No rows are given, since a part would look like the whole.`,
  );

export const overLimit = (limit: string): Failure =>
  incomplete(`The list is over the limit of ${limit}. Narrow the request with a filter.`, 413);

/** Wraps the error of a page after the first, which must not read as the answer for the whole list. */
export function toLaterPageFailure(cause: unknown, summary: string): unknown {
  if (!(cause instanceof Failure) || cause.error.code === 'incomplete') return cause;
  const reason = `After ${summary}, the next page failed: ${cause.message}`;
  const { error } = incomplete(reason, cause.status);
  return new Failure({ error: { ...error, details: cause.error, headers: cause.error.headers } });
}
