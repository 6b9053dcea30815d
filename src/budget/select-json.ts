import { readJson, type JsonPart } from '../json/json-part.js';
import type { Selection } from '../results/selection.interface.js';
import { describePath } from './describe-part.js';
import { explainUnmatched } from './explain-unmatched.js';
import { followPath } from './follow-path.js';
import { hasElements, mainListOf } from './main-list.js';
import { pickFields } from './pick-fields.js';
import { selectElements } from './select-elements.js';
import { selectText } from './select-text.js';
import type { View } from './view.js';

/** Applies `at`, then `find` and `offset`, and `fields`. `find` sees the fields that go, too. */
export function selectJson(answer: JsonPart, selection: Selection, budget: number): View {
  const { at = [], fields = [], find, offset = 0 } = selection;
  const { part, path: base } = followPath(answer, at);
  const isNamed = base.length > 0;
  const { part: root, unmatched } =
    fields.length > 0 ? pickFields(part, fields) : { part, unmatched: [] };
  const main = mainListOf(part, budget, isNamed);
  const notices = unmatched.length > 0 ? [explainUnmatched(unmatched, part, main)] : [];

  if (root.kind === 'string') {
    const { text, notices: more, ...range } = selectText(root.string, selection, false);
    const isAll = text.length === root.string.length;
    const list = { path: [], isPaged: true, ...range };
    const selected = isAll ? root : readJson(JSON.stringify(text));
    return { answer, root: selected, base, list, notices: [...notices, ...more] };
  }

  // The list is the same with any `fields` that keep it, so that an offset keeps its meaning.
  const keptMain = root.at(main.path);
  const list = keptMain ? { part: keptMain, path: main.path } : mainListOf(root, budget, isNamed);
  const original = keptMain ? main.part : part.at(list.path)!;
  const { path } = list;
  const isPaged = hasElements(original, budget);
  const view = { answer, root, base, list: { path, isPaged, offset: 0, total: list.part.count } };
  const isEmptied = unmatched.length > 0 && unmatched.length === fields.length && root.isContainer;
  if ((!find && offset === 0) || isEmptied) return { ...view, notices };
  if (!keptMain && !isPaged) {
    const lost = `"fields" keeps nothing of ${describePath([...base, ...main.path])}`;
    return { ...view, notices: [...notices, `${lost}, so "find" and "offset" did nothing.`] };
  }
  return selectElements({ ...view, notices }, list, original, selection);
}
