/** The result has no such part. The message says what it has. */
export class SelectionError extends Error {}
