import { Failure } from '../common/failure.js';

/** The error that `all` gives whenever it cannot be sure that it has every row. */
export const incomplete = (reason: string, status = 409): Failure =>
  Failure.of(
    status,
    'incomplete',
    `${reason} No rows are given, since a part would look like the whole.`,
  );

export const overLimit = (limit: string): Failure =>
  incomplete(`The list is over the limit of ${limit}. Narrow the request with a filter.`, 413);

/** Wraps a later page's error, so that the agent does not take a 404, say, to mean that the list is empty. */
export function toLaterPageFailure(cause: unknown, summary: string): unknown {
  if (!(cause instanceof Failure) || cause.error.code === 'incomplete') return cause;
  const reason = `After ${summary}, the next page failed: ${cause.message}`;
  const { error } = incomplete(reason, cause.status);
  return new Failure({ error: { ...error, details: cause.error, headers: cause.error.headers } });
}
