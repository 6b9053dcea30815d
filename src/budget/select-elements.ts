import type { Path } from '../common/dotted-path.js';
import { readJson, type JsonPart } from '../json/json-part.js';
import type { Selection } from '../results/selection.interface.js';
import { describeListChange, hashElement, type Bookmark } from './bookmark.js';
import { counted, describePart, describePath, listNames } from './describe-part.js';
import { badSelection } from './follow-path.js';
import { findCountedRows, type LocatedPart } from './main-list.js';
import { createTextMatcher, noMatch } from './select-text.js';
import type { View } from './view.js';

/** A shorter text is treated as a plain field, which is not read in parts. */
const LONG_TEXT = 1000;
const isLongText = ({ kind, size }: JsonPart): boolean => kind === 'string' && size > LONG_TEXT;

/** Applies `find` and `offset` to a view's list. `original` is that list before `fields`. */
export function selectElements(
  view: View,
  { part: list, path }: LocatedPart,
  original: JsonPart,
  { find, offset = 0 }: Selection,
  bookmark: Bookmark | undefined,
): View {
  const name = describePath([...view.base, ...path]);
  const notices = [...view.notices];
  if (!list.isContainer)
    throw badSelection(`There is no list here: ${name} is ${describePart(list)}.`);
  const matches = find ? matchesIn(original, find) : undefined;
  const elements = [...list.children()];
  const found = [...elements.keys()].filter(
    (position) => matches?.has(list.kind === 'list' ? position : elements[position]!.key) ?? true,
  );
  const lastShown =
    original.kind === 'list'
      ? original.child(found[offset - 1] ?? -1)
      : elements[found[offset - 1]!];
  const hasChanged =
    bookmark &&
    offset > 0 &&
    (bookmark.total !== found.length || bookmark.lastShown !== hashElement(lastShown));
  const change = hasChanged ? describeListChange(bookmark.total, found.length) : '';
  if (change) notices.push(change);
  if (find) notices.push(...describeUnfiltered(view, path));

  if (find && found.length === 0) {
    const holds = createTextMatcher(find);
    const other = otherPlace(
      view,
      path,
      (one) => (one.isContainer || isLongText(one)) && [...one.values()].some(holds),
    );
    notices.push(noMatch(`element of ${name}`, find, describePart(original)) + other);
  } else if (offset >= found.length) {
    const has = find ? `has ${counted(found.length, 'matching element')}` : undefined;
    const other = otherPlace(view, path, isLongText);
    throw badSelection(
      `"offset" ${offset} is past the end: ${name} ${has ?? `is ${describePart(list)}`}.${other} ${change}`.trim(),
    );
  }

  const positions = found.slice(offset);
  const kept = list.wrap(positions.map((one) => elements[one]!.label + elements[one]!.text));
  const { text, start } = view.root;
  return {
    ...view,
    root: readJson(text.slice(0, list.start - start) + kept + text.slice(list.end - start)),
    list: { path, isPaged: true, offset, total: found.length, positions },
    notices,
  };
}

/** Names the lists that `find` did not filter, whose elements could be mistaken for matches. */
function describeUnfiltered({ root, base }: View, listPath: Path): string[] {
  const others: string[] = [];
  const visit = (part: JsonPart, path: Path): void => {
    if (path.length === listPath.length && path.every((key, at) => key === listPath[at])) return;
    if (part.kind === 'list' && part.count > 0 && !findCountedRows(part))
      others.push(describePath([...base, ...path]));
    if (part.kind !== 'object' || path.length > listPath.length) return;
    for (const member of part.children())
      if (member.isContainer) visit(member, [...path, member.key]);
  };
  visit(root, []);
  if (others.length === 0) return [];
  const filtered = describePath([...base, ...listPath]);
  return [
    `"find" filtered only ${filtered}. Not filtered: ${listNames(others)}. To search one of those, give it as "at".`,
  ];
}

/** The positions or keys of the elements that hold this text. A map's key is part of its element. */
function matchesIn(list: JsonPart, find: string): Set<string | number> {
  const holds = createTextMatcher(find);
  const matches = new Set<string | number>();
  let position = 0;
  for (const element of list.children()) {
    const key = list.kind === 'list' ? position++ : element.key;
    if ((typeof key === 'string' && holds(key)) || [...element.values()].some(holds))
      matches.add(key);
  }
  return matches;
}

/** Suggests a member of the list's envelope that the agent may have meant, if there is one. */
function otherPlace(
  { answer, base }: View,
  listPath: Path,
  isMeant: (member: JsonPart) => boolean,
): string {
  const envelope = [...base, ...listPath.slice(0, -1)];
  const part = answer.at(envelope)!;
  const members = part.kind === 'object' ? [...part.children()] : [];
  const meant = members.find((member) => member.key !== listPath.at(-1) && isMeant(member));
  return meant ? ` If you mean ${describePath([...envelope, meant.key])}, give that as "at".` : '';
}
