import type { Path } from '../common/dotted-path.js';
import type { JsonPart } from '../json/json-part.js';
import type { EnvelopeContext } from './envelope-context.js';

/** What a selection keeps, and where that is in the route's response. */
export interface View {
  /** The route's whole response. `root` is what the selection keeps of it. */
  readonly answer: JsonPart;
  readonly root: JsonPart;
  /** The path that `at` selected. */
  readonly base: Path;
  readonly list: ViewedList;
  readonly notices: readonly string[];
  readonly envelope: EnvelopeContext;
}

/** The list, map or text that `find` and `offset` apply to. */
interface ViewedList {
  /** From the view's root. */
  readonly path: Path;
  /** False for a record, which is used when the result has no list. */
  readonly isPaged: boolean;
  /** How many elements or characters `offset` skipped, and how many there are after `find`. */
  readonly offset: number;
  readonly total: number;
  /** Where each element of the view is in the route's list, if that differs. */
  readonly positions?: readonly number[];
}

/** Converts a path in the view to the same value's path in the route's response. */
export function pathInAnswer({ base, list }: View, path: Path): Path {
  const depth = list.path.length;
  const isInList = list.path.every((key, at) => path[at] === key);
  const position = isInList && typeof path[depth] === 'number' && list.positions?.[path[depth]];
  return [...base, ...(typeof position === 'number' ? path.with(depth, position) : path)];
}
