/** What the store needs of a database, the same for a pool and for PGlite. */
export interface Driver {
  /** Runs one statement, and gives its rows. */
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Listens until the function that it gives is called. */
  listen(channel: string, receive: (text: string) => void): Promise<() => Promise<void>>;
}
