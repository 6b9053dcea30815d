// A route often wraps its list in an envelope with a total, a cursor or a status. If a selection
// removes those, the notice repeats them, so that the agent never mistakes one page for the whole
// list.

import type { Path } from '../common/dotted-path.js';
import { clip, toPlainName } from '../common/text.js';
import type { JsonPart } from '../json/json-part.js';
import type { ResponseHeaders } from '../results/response-headers.js';
import { findCountedRows, type LocatedPart } from './main-list.js';
import { classifyPagingKey, isAboutNextPage, META_KEY } from './paging-keys.js';

const STATUS_KEY =
  /^(?:status|state|code|success|ok|message|msg|error|warning|partial|incomplete)$/;
const STATUS_LIST_KEY = /^(?:error|warning)s$/;
/** An object with one of these keys is an envelope, even if it has an id. */
const ENVELOPE_KEY = /^(?:cursor|pagination|paging|pageinfo|pagesize|perpage|totalpages)$/;
/** The paging keys whose value an agent might send back to get the route's next page. */
const LEADS_ON = /cursor|next|token|more|page|offset|skip|after|key|continuation|scroll/i;
/** The keys under which an envelope holds the data itself. */
const DATA_KEY = /^(?:data|result|payload|response)$/;

const ID_KEYS = ['id', '_id', 'uuid'];

const MAX_FACTS = 10;
const MAX_VALUE_LENGTH = 200;

interface Fact extends LocatedPart {
  readonly kind: 'paging' | 'total' | 'status';
}

function classifyFact({ key, kind, text }: JsonPart, listKey: string): Fact['kind'] | undefined {
  const paging = classifyPagingKey(key, text === 'true' || text === 'false', listKey);
  // A total with a fraction is a sum of money.
  if (paging === 'rowTotal' || paging === 'total' || paging === 'count')
    return /^"?\d+\.\d+"?$/.test(text) ? undefined : 'total';
  if (paging) return paging === 'truncatedFlag' && text !== 'true' ? 'status' : 'paging';
  const name = toPlainName(key);
  return STATUS_KEY.test(name) || (kind === 'list' && STATUS_LIST_KEY.test(name))
    ? 'status'
    : undefined;
}

/** Such as HAL's `next: { href }` and DynamoDB's `LastEvaluatedKey`. */
const isCursorObject = (name: string): boolean =>
  name === 'next' || name === 'cursor' || isAboutNextPage(name);

/**
 * A record's own `total` or `status` says nothing of a list inside it. An envelope may have an id
 * too, and is then known by its cursor or its paging.
 */
function isOneRecord(holder: JsonPart): boolean {
  const keys = [...holder.children()].map(({ key }) => key);
  const tellsOfPages = (key: string): boolean =>
    isAboutNextPage(key) || ENVELOPE_KEY.test(toPlainName(key));
  return keys.some((key) => ID_KEYS.includes(key)) && !keys.some(tellsOfPages);
}

/** Collects facts from each object on the path to the list, and from its `meta` or `pagination`. */
function findFacts(answer: JsonPart, listPath: Path): Fact[] {
  const facts: Fact[] = [];
  const listKey = String(listPath.at(-1) ?? '');
  const collect = (holder: JsonPart, path: Path, depth: number): void => {
    if (holder.kind !== 'object' || isOneRecord(holder)) return;
    for (const part of holder.children()) {
      const kind = classifyFact(part, listKey);
      const name = toPlainName(part.key);
      const own = [...path, part.key];
      // Elasticsearch gives `total: { value }`.
      const amount = kind === 'total' && part.kind === 'object' && part.child('value');
      const isValue =
        !part.isContainer ||
        (part.kind === 'list' ? kind === 'status' && part.count > 0 : isCursorObject(name));
      if (amount) facts.push({ kind, part: amount, path: own });
      else if (kind && isValue && listPath[path.length] !== part.key)
        facts.push({ kind, part, path: own });
      else if (depth < 2 && (META_KEY.test(name) || name === 'summary'))
        collect(part, own, depth + 1);
    }
  };

  const wrapsData =
    answer.kind === 'object' && [...answer.children()].some(({ key }) => DATA_KEY.test(key));
  for (let depth = 0; depth < Math.max(listPath.length, wrapsData ? 1 : 0); depth++) {
    const path = listPath.slice(0, depth);
    const holder = answer.at(path)!;
    if (findCountedRows(holder))
      facts.push({ kind: 'total', part: holder.child(1)!, path: [...path, 1] });
    else collect(holder, path, 0);
  }
  return facts;
}

const getFactName = ({ path }: Fact): string =>
  typeof path.at(-1) === 'string' ? String(path.at(-1)) : 'total';

function listFacts(facts: readonly Fact[]): string {
  const shown = facts.slice(0, MAX_FACTS);
  return shown
    .map((one) => `${getFactName(one)} ${clip(one.part.text, MAX_VALUE_LENGTH)}`)
    .join(', ');
}

/** The name of a response header that leads to the route's next page. */
export const findPagingHeader = (headers: ResponseHeaders = {}): string | undefined =>
  Object.keys(headers).find((name) =>
    name === 'link'
      ? /rel="?next/.test(headers.link!)
      : /cursor|next|continuation|page|content-range/.test(name),
  );

/** The facts in the envelope around the main list of a route's response. */
export class EnvelopeContext {
  private readonly facts: readonly Fact[];
  private readonly isOnePage: boolean;

  constructor(answer: JsonPart, list: LocatedPart) {
    this.facts = findFacts(answer, list.path);
    const rows = list.part.kind === 'list' ? list.part.count : Infinity;
    const totals = this.facts.filter(({ kind }) => kind === 'total');
    const amount = ({ part }: Fact): number =>
      Number(part.kind === 'string' ? part.string : part.text);
    // Only a `total` that equals the number of rows proves that none are missing. A `count` may be
    // the length of this page.
    const isWhole = totals.some(
      (fact) => /total/i.test(getFactName(fact)) && amount(fact) === rows,
    );
    const hasPaging = rows < Infinity && this.facts.some(({ kind }) => kind === 'paging');
    this.isOnePage = totals.some((fact) => amount(fact) > rows) || (hasPaging && !isWhole);
  }

  /**
   * The notices for a selection. `isKept` says whether the agent still gets the value at a path.
   */
  describe(isKept: (path: Path) => boolean, isFiltered: boolean): string[] {
    const lost = this.facts.filter(({ path }) => !isKept(path));
    if (!this.isOnePage)
      return lost.length > 0 ? [`The route's answer also says: ${listFacts(lost)}.`] : [];
    // After `find`, always say that this is one page, or its matches would look like all matches.
    if (lost.length === 0 && !isFiltered) return [];
    const told = this.facts.filter((fact) => fact.kind !== 'status' || lost.includes(fact));
    const totalFirst = told.toSorted(
      (a, b) => Number(b.kind === 'total') - Number(a.kind === 'total'),
    );
    return [`This is one page of the route's answer: ${listFacts(totalFirst)}.`];
  }

  /** For a list that was cut short: a warning not to skip ahead to the route's next page. */
  describeOrder(pagingHeader: string | undefined): string | undefined {
    const leads = this.facts.filter(
      (fact) => fact.kind === 'paging' && LEADS_ON.test(getFactName(fact)),
    );
    const lead = leads.find((fact) => /cursor|next|token/i.test(getFactName(fact))) ?? leads[0];
    const name = lead ? getFactName(lead) : pagingHeader && `${pagingHeader} header`;
    if (!name && !this.isOnePage) return undefined;
    const own = name ? `own ${name}` : 'next page';
    return `Read the rest of this page first: going on by the route's ${own} skips the rows that are not shown.`;
  }
}
