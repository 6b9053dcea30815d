/** The store did not answer. Never treat this as "not found": the record may exist. */
export class StoreUnavailableError extends Error {
  constructor(cause: unknown) {
    super('The store is unavailable.', { cause });
  }
}

/** Runs one store operation, and turns any error into a `StoreUnavailableError`. */
export async function askStore<T>(operation: () => Promise<T>): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    throw new StoreUnavailableError(error);
  }
}
