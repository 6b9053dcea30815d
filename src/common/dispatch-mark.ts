/** The key under which our own sockets hold their dispatch. Nothing from the network can set it. */
export const DISPATCH = Symbol.for('nestjs-mcp-controllers:call');

interface Carrier<T> {
  readonly raw?: Carrier<T>;
  readonly socket?: { readonly [DISPATCH]?: T } | null;
}

/** Reads the dispatch from any adapter's request or response. It runs for every REST request. */
export function readDispatchMark<T>(message: unknown): T | undefined {
  const carrier = message as Carrier<T> | undefined;
  return (carrier?.socket ?? carrier?.raw?.socket)?.[DISPATCH];
}
