import type { Path } from '../common/dotted-path.js';
import { readJson, type JsonPart } from '../json/json-part.js';
import type { Selection } from '../results/selection.interface.js';
import { describeListChange, readBookmark, type Bookmark } from './bookmark.js';
import { describePath } from './describe-part.js';
import { EnvelopeContext } from './envelope-context.js';
import { explainUnmatched } from './explain-unmatched.js';
import { badSelection, followPath } from './follow-path.js';
import { findCountedRows, hasElements, findMainList, type LocatedPart } from './main-list.js';
import { pickFields } from './pick-fields.js';
import { selectElements } from './select-elements.js';
import { selectText } from './select-text.js';
import type { View } from './view.js';

/**
 * Applies `at`, `find`, `offset` and `fields`. `find` also searches the fields that are dropped.
 */
export function selectJson(answer: JsonPart, selection: Selection, budget: number): View {
  const view = select(answer, selection, budget);
  const { base, root, envelope } = view;
  const isKept = (path: Path): boolean =>
    base.every((key, at) => path[at] === key) && root.at(path.slice(base.length)) !== undefined;
  return {
    ...view,
    notices: [...envelope.describe(isKept, Boolean(selection.find)), ...view.notices],
  };
}

function select(answer: JsonPart, selection: Selection, budget: number): View {
  const { at = [], fields = [], find, offset = 0 } = selection;
  const { part, path: base } = followPath(answer, at);
  const isNamed = base.length > 0;
  const { part: root, unmatched } =
    fields.length > 0 ? pickFields(part, fields) : { part, unmatched: [] };
  const bookmark = selection.list ? readBookmark(selection.list) : undefined;
  const main = findBookmarked(answer, base, bookmark) ?? findMainList(part, budget, isNamed);
  const notices = unmatched.length > 0 ? [explainUnmatched(unmatched, part, main)] : [];
  // Keep the same main list whatever `fields` is, so that an offset keeps its meaning.
  const keptMain = root.at(main.path);
  const list = keptMain ? { part: keptMain, path: main.path } : findMainList(root, budget, isNamed);
  const original = keptMain ? main.part : part.at(list.path)!;
  const paged = findPagedList(answer, [...base, ...list.path], budget);
  const envelope = new EnvelopeContext(answer, paged);

  if (root.kind === 'string') {
    const { text, notices: more, ...range } = selectText(root.string, selection, false);
    const isAll = text.length === root.string.length;
    const viewed = { path: [], isPaged: true, ...range };
    const selected = isAll ? root : readJson(JSON.stringify(text));
    return { answer, root: selected, base, list: viewed, envelope, notices: [...notices, ...more] };
  }

  const isPaged = hasElements(original, budget);
  const viewed = { path: list.path, isPaged, offset: 0, total: list.part.count };
  const view = { answer, root, base, envelope, notices, list: viewed };

  const isEmptied = unmatched.length > 0 && unmatched.length === fields.length && root.isContainer;
  if ((!find && offset === 0) || isEmptied) return view;
  if (!keptMain && !isPaged) {
    const lost = `"fields" keeps nothing of ${describePath([...base, ...main.path])}`;
    return { ...view, notices: [...notices, `${lost}, so "find" and "offset" did nothing.`] };
  }
  return selectElements(view, list, original, selection, bookmark);
}

/**
 * Finds the list whose total and cursor the notice should give. An answer may hold several lists, each
 * with its own total, so this takes the first list on the selected path, or else the main list.
 */
function findPagedList(answer: JsonPart, path: Path, budget: number): LocatedPart {
  for (let depth = 0; depth <= path.length; depth++) {
    const part = answer.at(path.slice(0, depth));
    if (part?.kind === 'list' && !findCountedRows(part))
      return { part, path: path.slice(0, depth) };
  }
  return findMainList(answer, budget, false);
}

/** A continuation stays on its list, even if another has become longer. */
function findBookmarked(
  answer: JsonPart,
  base: Path,
  bookmark: Bookmark | undefined,
): LocatedPart | undefined {
  // With another `at`, the agent has moved on to another part.
  if (!bookmark || base.some((key, at) => String(key) !== String(bookmark.path[at])))
    return undefined;
  if (!answer.at(bookmark.path)?.isContainer)
    throw badSelection(describeListChange(bookmark.total, 0));
  const { part, path } = followPath(answer, bookmark.path);
  return { part, path: path.slice(base.length) };
}
