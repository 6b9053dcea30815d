import type { Path } from '../common/dotted-path.js';

/** The part of a result that the agent asked for. */
export interface Selection {
  /** The result is the rows of all pages. A continuation must ask for them again. */
  readonly all?: true | undefined;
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
