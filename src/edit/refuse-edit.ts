import { Failure } from '../common/failure.js';

/** The last sentence of every error that stops an edit before its write. */
export const NOT_WRITTEN = 'Nothing was written.';

export const refuseEdit = (reason: string): Failure =>
  Failure.of(400, 'invalid_arguments', `${reason} ${NOT_WRITTEN}`);
