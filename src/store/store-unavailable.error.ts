/** The store did not answer, so nothing is known of the record. It is never "not found". */
export class StoreUnavailableError extends Error {
  constructor(cause: unknown) {
    super('The store is unavailable.', { cause });
  }
}
