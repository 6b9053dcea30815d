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
  /** As the agent may see them. */
  readonly rows: JsonPart;
  /** As the app gave them, with nothing hidden. */
  readonly own: FoundRows;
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

  const own =
    findAt(answer, knownPath ?? (paging.rows ? parsePath(paging.rows) : undefined)) ??
    (knownPath && !isEmpty ? undefined : findRows(answer));
  const rows = own && shown.at(own.path);
  if (!own || rows?.kind !== 'list') {
    const where = knownPath ? ` at ${describePath(knownPath)}` : '';
    throw noList(`has no list${where}. It is ${describePart(shown)}`);
  }
  // The headers are those of one page, and would mislead beside all rows.
  const aboutHeaders = headers && describeHeaders(headers);
  return {
    rows,
    own,
    signs: readSigns(answer, own.path, source!.headers, paging),
    notices: (result.notices ?? []).filter((notice) => notice !== aboutHeaders),
  };
}

function findAt(answer: JsonPart, path: Path | undefined): FoundRows | undefined {
  const part = path && answer.at(path);
  return part?.kind === 'list' ? { part, path: path!, others: [], isInRecord: false } : undefined;
}

const noList = (problem: string): Failure =>
  Failure.of(400, 'invalid_arguments', `"all" is for lists, and this tool's answer ${problem}.`);

/** The total, unless the only number is a `count` that may be the page's own length. */
export const findTotal = ({ signs: { total, count }, rows }: Page): number | undefined =>
  total ?? (count === rows.count ? undefined : count);

/** Whether the answer says that a page follows it: with a flag, or by naming that page. */
export const saysMore = ({ signs }: Page): boolean =>
  signs.hasMore ?? (signs.link ?? signs.cursor ?? signs.nextOffset ?? signs.nextPage) !== undefined;

/** Whether it says that none follows. Many answers say neither. */
export const saysLast = (page: Page): boolean =>
  !saysMore(page) && (page.signs.hasMore === false || page.signs.cursor === null);

/** What an agent must know if the list may not be what it takes for "all rows". */
export function describeShape({ own, rows }: Page): string[] {
  const notices: string[] = [];
  const list = describePath(own.path);
  if (own.isInRecord)
    notices.push(`The tool answers with one record, and these rows are its list ${list}.`);
  if (own.others.length > 0) {
    const others = own.others.slice(0, 5).map(describePath).join(', ');
    notices.push(
      `These rows are the answer's list ${list}. It has other lists, which are left out: ${others}.`,
    );
  }
  const branch = [...rows.children()].map(findBranch).find(Boolean);
  if (branch)
    notices.push(
      `These rows are only the top of a tree: those under "${branch.key}" are not counted.`,
    );
  return notices;
}

/** A row's list of rows that have such a list too, or that is called `children`. */
function findBranch(row: JsonPart): JsonPart | undefined {
  if (row.kind !== 'object') return undefined;
  return [...row.children()].find((field) => {
    const [first] = field.kind === 'list' ? field.children() : [];
    return first?.kind === 'object' && (field.key === 'children' || first.child(field.key));
  });
}
