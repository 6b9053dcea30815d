import type { Path } from '../common/dotted-path.js';

/** Which part of a result the agent asked for. It only ever removes. */
export interface Selection {
  readonly fields?: readonly string[] | undefined;
  readonly find?: string | undefined;
  /** A dotted path, or its keys. */
  readonly at?: string | Path | undefined;
  readonly offset?: number | undefined;
  /** In a continuation, the list that `offset` counts in, and what it was like. */
  readonly list?: string | undefined;
}

/** The arguments of `call_read_tool`. */
export interface ReadCall extends Selection {
  readonly name: string;
  readonly arguments?: Readonly<Record<string, unknown>> | undefined;
}
