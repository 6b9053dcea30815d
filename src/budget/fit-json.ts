import type { Path } from '../common/dotted-path.js';
import { omitUndefined } from '../common/objects.js';
import { readJson, type JsonPart } from '../json/json-part.js';
import { DEFAULT_BUDGET } from '../options/settings.js';
import type { Selection } from '../results/selection.interface.js';
import { hashElement, writeBookmark } from './bookmark.js';
import { describePath, collectKeys, listNames, writePath } from './describe-part.js';
import { fitWithNotice, type FitContext, type Fitted, type ShortenedPage } from './fit.js';
import { isMap, findMainList } from './main-list.js';
import { fieldsBelow } from './pick-fields.js';
import { selectJson } from './select-json.js';
import { shortenJson, type Cut, type Shortened } from './shorten-json.js';
import { pathInAnswer, type View } from './view.js';
import { MAX_TOLD_CUTS } from './write-notice.js';

/** Selects from valid JSON text, and shortens what is left. The result is compact. */
export function fitJson(json: string, context: FitContext): Fitted {
  const { budget, selection } = context;
  const whole = readJson(json);
  const isAll = Object.values(selection).every((value) => value === undefined);
  // The common case: it fits, so there is no need to find its list.
  if (isAll && whole.size <= budget && context.notices.length === 0)
    return { text: whole.text, notice: '', isShortened: false };

  const view = selectJson(whole, selection, Number.isFinite(budget) ? budget : DEFAULT_BUDGET);
  return fitWithNotice(view.root.text, view.notices, context, (room) => {
    const list = view.root.at(view.list.path)!;
    const shortened = shortenJson(view.root, room, budget, view.list.isPaged ? list : undefined);
    return toPage(shortened, view, list, context);
  });
}

/** Describes the cuts for the notice, and works out the selection that continues them. */
function toPage(
  { text, cuts }: Shortened,
  view: View,
  list: JsonPart,
  context: FitContext,
): ShortenedPage {
  const isList = ({ part }: Cut): boolean => part.start === list.start;
  const ranked = cuts.toSorted((a, b) => +isList(b) - +isList(a) || b.lost - a.lost);
  const [first] = ranked;
  if (!first) return { text, cuts: [], more: undefined, isNext: false };

  const onward = restOfList({ text, cuts }, view, list, context.selection);
  return {
    text,
    cuts: ranked
      .slice(0, MAX_TOLD_CUTS)
      .map((cut) => describeCut(cut, view, isList(cut), context.selection)),
    cutCount: cuts.length,
    warning:
      onward && 'call' in context.continuation
        ? view.envelope.describeOrder(context.pagingHeader)
        : undefined,
    advice: cuts.length > 1 ? 'Its "at" reads any one part.' : undefined,
    ...describeElements(first, context),
    more: onward ?? restOfCut(first, view, context),
    isNext: onward !== undefined || view.list.offset === 0,
  };
}

const measurePart = (part: JsonPart | undefined): number =>
  part?.kind === 'string' ? part.string.length : (part?.count ?? 0);

function describeCut(cut: Cut, view: View, isList: boolean, { find }: Selection): string {
  const { offset, total } = isList ? view.list : { offset: 0, total: measurePart(cut.part) };
  const unit = { list: 'elements', object: 'keys' }[cut.part.kind as string] ?? 'characters';
  const all = `${total} ${isList && find ? 'matching ' : ''}${unit}`;
  const from = offset > 0 ? `, from offset ${offset}` : '';
  return `${describePath(pathInAnswer(view, cut.path))} shows ${cut.kept} of ${all}${from}`;
}

function describeElements(
  { part, path }: Cut,
  context: FitContext,
): Pick<ShortenedPage, 'fields' | 'advice'> {
  const isList = part.kind === 'list';
  const keys = isList || isMap(part, context.budget) ? collectKeys(part.children()) : [];
  if (keys.length === 0 || context.selection.fields) return {};
  const example = [...path.filter((key) => typeof key === 'string'), ...(isList ? [] : ['*'])];
  return {
    fields: `The elements have the fields ${listNames(keys)}.`,
    advice: `To read less, give it "find", or "fields" such as ${JSON.stringify([[...example, keys[0]].join('.')])}.`,
  };
}

/** The selection of the list's next page, if it has one. */
function restOfList(
  { text: page, cuts }: Shortened,
  view: View,
  list: JsonPart,
  { at, fields, find }: Selection,
): Selection | undefined {
  const { path, offset, total, isPaged } = view.list;
  const shownPart = readJson(page).at(path);
  const shown =
    list.kind === 'string' ? (cuts[0]?.kept ?? measurePart(list)) : measurePart(shownPart);
  if (shown === measurePart(list) || (!isPaged && shown === 0)) return undefined;
  // The envelope leaves no room for an element, so continue at the list itself.
  if (shown === 0 && path.length > 0)
    return omitUndefined({ ...selectAt(path, view, fields), find, offset: offset || undefined });
  // If even that shows nothing, skip this element, so that it does not block the others.
  const next = offset + Math.max(shown, 1);
  if (next >= total) return undefined;
  return omitUndefined({
    at,
    fields,
    find,
    offset: next,
    list: markPlace(view, list, next - offset - 1),
  });
}

/** Writes the bookmark. `last` is the index in the view's list of the last element shown. */
function markPlace(view: View, list: JsonPart, last: number): string | undefined {
  if (!list.isContainer) return undefined;
  const { path, total } = view.list;
  const element =
    list.kind === 'list'
      ? view.answer.at(pathInAnswer(view, [...path, last]))
      : [...list.children()][last];
  return writeBookmark({ path: [...view.base, ...path], total, lastShown: hashElement(element) });
}

/** The selection that continues a value other than the main list, where it was cut. */
function restOfCut({ path, kept }: Cut, view: View, context: FitContext): Selection | undefined {
  if (path.length === 0) return undefined;
  const original = view.answer.at(pathInAnswer(view, path))!;
  const takesOffset = kept > 0 && findMainList(original, context.budget, true).part === original;
  return {
    ...selectAt(path, view, context.selection.fields),
    ...(takesOffset && { offset: kept }),
  };
}

/** A selection that starts at `path`, and keeps the same fields below it. */
function selectAt(path: Path, view: View, fields: Selection['fields']): Selection {
  const at = writePath(pathInAnswer(view, path));
  return omitUndefined({ at, fields: fields && fieldsBelow(fields, path) });
}
