import type { Path } from '../common/dotted-path.js';

/** The part of a result that the agent asked for. A selection can only remove data. */
export interface Selection {
  readonly fields?: readonly string[] | undefined;
  readonly find?: string | undefined;
  /** A dotted path, or its keys. */
  readonly at?: string | Path | undefined;
  readonly offset?: number | undefined;
  /** In a continuation: identifies the list that `offset` counts in, and its state at the time. */
  readonly list?: string | undefined;
}

/** The arguments of `call_read_tool`. */
export interface ReadCall extends Selection {
  readonly name: string;
  readonly arguments?: Readonly<Record<string, unknown>> | undefined;
}
