import { counted, describePart, nameOfPath } from './describe-part.js';
import { followPath, partAt } from './follow-path.js';
import { readJson, type JsonPart, type Path } from './json-part.js';
import { isMap, mainListOf } from './main-list.js';
import { explainUnmatched, pickFields } from './pick-fields.js';
import { matcherOf, noMatch, selectText } from './select-text.js';
import { SelectionError } from './selection.error.js';
import type { Selection } from './selection.interface.js';

/** What a selection keeps, and where that lies in the route's answer. */
export interface View {
  readonly root: JsonPart;
  /** Where `at` led. */
  readonly base: Path;
  readonly list: ViewedList;
  readonly notices: readonly string[];
}

/** The list, map or text that `find` and `offset` apply to. */
interface ViewedList {
  /** From the view's root. */
  readonly path: Path;
  /** False for an object with fields, which stands in where there is no list. */
  readonly isPaged: boolean;
  /** How many elements or characters `offset` skipped, and how many there are after `find`. */
  readonly offset: number;
  readonly total: number;
  /** Where each element of the view is in the route's list, if that differs. */
  readonly positions?: readonly number[];
}

/** Applies `at`, then `find` and `offset`, and `fields`. `find` sees the fields that go, too. */
export function selectJson(whole: JsonPart, selection: Selection, budget: number): View {
  const { at = [], fields = [], find, offset = 0 } = selection;
  const { part, path: base } = followPath(whole, at);
  const isNamed = base.length > 0;
  const { part: root, unmatched } =
    fields.length > 0 ? pickFields(part, fields) : { part, unmatched: [] };
  const notices =
    unmatched.length > 0
      ? [explainUnmatched(unmatched, part, mainListOf(part, budget, isNamed))]
      : [];

  if (root.kind === 'string') {
    const { text, notices: more, ...range } = selectText(root.string, selection, false);
    const isAll = text.length === root.string.length;
    const list = { path: [], isPaged: true, ...range };
    const selected = isAll ? root : readJson(JSON.stringify(text));
    return { root: selected, base, list, notices: [...notices, ...more] };
  }

  const { part: list, path } = mainListOf(root, budget, isNamed);
  if ((!find && offset === 0) || (notices.length > 0 && root.size === 2)) {
    const isPaged = list.kind === 'list' || isMap(list, budget);
    return { root, base, list: { path, isPaged, offset: 0, total: list.count }, notices };
  }

  const name = nameOfPath([...base, ...path]);
  const original = partAt(part, path)!;
  if (!list.isContainer)
    throw new SelectionError(`There is no list here: ${name} is ${describePart(list)}.`);
  const matches = find ? matchesIn(original, find) : undefined;
  const elements = [...list.children()];
  const found = [...elements.keys()].filter(
    (position) => matches?.has(list.kind === 'list' ? position : elements[position]!.key) ?? true,
  );
  if (find && found.length === 0) {
    notices.push(noMatch(`element of ${name}`, find, describePart(original)));
  } else if (offset >= found.length) {
    const has = find ? `has ${counted(found.length, 'matching element')}` : undefined;
    throw new SelectionError(
      `"offset" ${offset} is past the end: ${name} ${has ?? `is ${describePart(list)}`}.`,
    );
  }

  const positions = found.slice(offset);
  const kept = list.wrap(positions.map((one) => elements[one]!.label + elements[one]!.text));
  const { text, start } = root;
  return {
    root: readJson(text.slice(0, list.start - start) + kept + text.slice(list.end - start)),
    base,
    list: { path, isPaged: true, offset, total: found.length, positions },
    notices,
  };
}

/** The positions or keys of the elements that hold this text. A map's key is part of its element. */
function matchesIn(list: JsonPart, find: string): Set<string | number> {
  const holds = matcherOf(find);
  const matches = new Set<string | number>();
  let position = 0;
  for (const element of list.children()) {
    const key = list.kind === 'list' ? position++ : element.key;
    if ((typeof key === 'string' && holds(key)) || [...element.values()].some(holds))
      matches.add(key);
  }
  return matches;
}

/** Where a path of the view is in the route's answer. */
export function pathInAnswer({ base, list }: View, path: Path): Path {
  const depth = list.path.length;
  const isInList = list.path.every((key, at) => path[at] === key);
  const position = isInList && typeof path[depth] === 'number' && list.positions?.[path[depth]];
  return [...base, ...(typeof position === 'number' ? path.with(depth, position) : path)];
}
