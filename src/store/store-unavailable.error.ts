/** The store did not answer, so nothing is known of the record. It is never "not found". */
export class StoreUnavailableError extends Error {
  constructor(cause: unknown) {
    super('The store is unavailable.', { cause });
  }
}

/** Runs one operation of the store. Whatever goes wrong in it is an outage. */
export async function askStore<T>(operation: () => Promise<T>): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    throw new StoreUnavailableError(error);
  }
}
