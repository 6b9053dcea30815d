import { describePart, describePath } from '../budget/describe-part.js';
import { parsePath, type Path } from '../common/dotted-path.js';
import { Failure } from '../common/failure.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import { readJson, type JsonPart } from '../json/json-part.js';
import { describeHeaders } from '../results/response-headers.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { findRows, type FoundRows } from './find-rows.js';
import { readSigns, type PageSigns } from './page-signs.js';

/** One answer of a route that gives a list. */
export interface Page {
  /** The rows after `hide` and redaction. */
  readonly rows: JsonPart;
  /** The rows as the app gave them. They are only used to tell rows apart and to find cursors. */
  readonly original: FoundRows;
  readonly signs: PageSigns;
  readonly notices: readonly string[];
}

const NO_ROWS = '[]';

/** `knownPath` is where an earlier page had its rows. It throws a `Failure` for an answer with no list. */
export function readPage(result: ToolSuccess, paging: McpPaging, knownPath?: Path): Page {
  const { json, source, headers } = result;
  // Past the last page, some routes answer 204.
  const isEmpty = result.isEmpty && (knownPath || source!.response.status === 204);
  if (!json && !isEmpty) throw noList('is not JSON');
  const shown = readJson(isEmpty ? NO_ROWS : json!.text);
  const { payload } = source!;
  const answer = payload !== json && payload.kind === 'json' ? readJson(payload.text) : shown;

  const original =
    findAt(answer, knownPath ?? (paging.rows ? parsePath(paging.rows) : undefined)) ??
    (knownPath && !isEmpty ? undefined : findRows(answer));
  const rows = original && shown.at(original.path);
  if (!original || rows?.kind !== 'list') {
    const where = knownPath ? ` at ${describePath(knownPath)}` : '';
    throw noList(`has no list${where}. It is ${describePart(shown)}`);
  }
  // The headers are those of one page, and would mislead beside all rows.
  const aboutHeaders = headers && describeHeaders(headers);
  return {
    rows,
    original,
    signs: readSigns(answer, original.path, source!.headers, paging),
    notices: (result.notices ?? []).filter((notice) => notice !== aboutHeaders),
  };
}

function findAt(answer: JsonPart, path: Path | undefined): FoundRows | undefined {
  const part = path && answer.at(path);
  return part?.kind === 'list' ? { part, path: path!, others: [], isInRecord: false } : undefined;
}

const noList = (problem: string): Failure =>
  Failure.of(400, 'invalid_arguments', `"all" is for lists, and this tool's answer ${problem}.`);

/**
 * The number of all rows, if the answer surely gives it. A `total` or `count` that equals the page's
 * length is trusted only beside a page count of 1, since many routes answer `total: items.length`.
 */
export function findTotal({ signs, rows }: Page): number | undefined {
  const total = signs.total ?? signs.count;
  return total !== rows.count || (signs.total && signs.pageCount === 1) ? total : undefined;
}

/** Either this page is the whole list, or the route's `total` counts only the page. */
export const hasTotalOfOwnLength = ({ signs, rows }: Page): boolean => signs.total === rows.count;

/** Whether the answer says that a page follows it: with a flag, or by naming that page. */
export const saysMore = ({ signs }: Page): boolean =>
  signs.hasMore ?? (signs.link ?? signs.cursor ?? signs.nextOffset ?? signs.nextPage) !== undefined;

/** Whether the answer says that no page follows. Many answers say neither. */
export const saysLast = (page: Page): boolean =>
  !saysMore(page) && (page.signs.hasMore === false || page.signs.cursor === null);

/** Notices for when the rows may not be the list that the agent meant, or only a part of it. */
export function describeShape({ original, rows }: Page): string[] {
  const notices: string[] = [];
  const list = describePath(original.path);
  if (original.isInRecord)
    notices.push(`The tool answers with one record, and these rows are its list ${list}.`);
  if (original.others.length > 0) {
    const others = original.others.slice(0, 5).map(describePath).join(', ');
    notices.push(
      `These rows are the answer's list ${list}. It has other lists, which are left out: ${others}.`,
    );
  }
  const children = [...rows.children()].map(findChildRows).find(Boolean);
  if (children)
    notices.push(
      `These rows are only the top of a tree: those under "${children.key}" are not counted.`,
    );
  return notices;
}

/** The field that makes a row a tree: a list called `children`, or one whose elements have that field too. */
function findChildRows(row: JsonPart): JsonPart | undefined {
  if (row.kind !== 'object') return undefined;
  return [...row.children()].find((field) => {
    const [first] = field.kind === 'list' ? field.children() : [];
    return first?.kind === 'object' && (field.key === 'children' || first.child(field.key));
  });
}
