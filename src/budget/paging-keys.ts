// The keys with which a route's answer tells of its paging. A selection's "one page" notice and
// `all` both read this table, so that they agree on what is a page.

import { toPlainName } from '../common/text.js';

/** The patterns are for plain names: `has_more` is `hasmore`. The first that matches counts. */
const PAGING_KEYS = {
  /** The number of all rows. */
  rowTotal:
    /^(?:odatacount|recordsfiltered|numfound|nbhits|total(?:count|size|num|number)|total(?:items|rows|records|results|elements|docs|hits|entries)|total(?:items?|rows?|records?|results?|elements?)(?:count|size|num|number))$/,
  /** Probably that number. It may also be a sum of money, or the number before a filter. */
  total: /^(?:(?:records)?total|total(?:item|row|record|result))$/,
  /** The total on some routes, and the page's own length on others. */
  count: /^(?:item|row|record|result)?count$/,
  moreFlag:
    /^(?:(?:has|is)(?:more|next)(?:pages?|items|results|rows|records|elements|entries|data)?|more)$/,
  /** When it is true there is more. When it is false it says nothing of further pages. */
  truncatedFlag: /^(?:(?:is)?truncated|incompleteresults)$/,
  lastFlag: /^(?:is)?last(?:page)?$/,
  pageCount: /^(?:(?:total|nb|num|numberof)pages?|pagecount|pages|lastpage)$/,
  nextOffset: /^nextoffset$/,
  /** A link, a page number, a cursor or a flag: its value tells which. */
  next: /^(?:odata)?next(?:page)?(?:url|link|uri|href)?$/,
  nextCursor:
    /^(?:(?:next|end|after)(?:page)?(?:cursor|token)|(?:ms|next)?continuation(?:token)?|next(?:marker|key)|lastevaluatedkey|scrollid|after)$/,
  /** The cursor of this page or of the one before. Some routes give the next one under such a key. */
  cursor: /^(?:(?:prev|page)?cursor|(?:page|paging|pagination|skip)token)$/,
  /** Where this page is in the list, or how long a page is. */
  position:
    /^(?:(?:cur|current|prev|previous)?page(?:size|limit|offset|number|num|no|index|idx)?|(?:items|rows|results)?perpage|limit|offset|skip(?:count)?|take|start(?:at|index)|max(?:results|items|resultcount))$/,
};

export type PagingKind = keyof typeof PAGING_KEYS;
const KINDS = Object.keys(PAGING_KEYS) as PagingKind[];

/** The plain names of objects beside the rows that hold such keys. */
export const META_KEY =
  /^(?:(?:response)?meta(?:data)?|pag(?:e|er|ing|ination|inator|eable)(?:info|meta(?:data)?)?|links?|info|cursors?|extra)$/;

/**
 * What a key says of the paging. `isBoolean` tells `lastPage: true` from `lastPage: 8`. `listKey`
 * is the key of the rows: beside `users`, `totalUsers` is a total.
 */
export function classifyPagingKey(
  key: string,
  isBoolean: boolean,
  listKey = '',
): PagingKind | undefined {
  const name = toPlainName(key);
  const kind = KINDS.find(
    (one) => PAGING_KEYS[one].test(name) && (isBoolean || one !== 'lastFlag'),
  );
  const list = toPlainName(listKey);
  if (kind || !list) return kind;
  if (name === `total${list}`) return 'total';
  if (name === `${list}count`) return 'count';
  return name === `hasmore${list}` ? 'moreFlag' : undefined;
}

const NEXT_PAGE_KINDS = ['moreFlag', 'lastFlag', 'nextOffset', 'next', 'nextCursor'] as const;
const ALSO_RECORD_FIELDS = /^(?:next|after|last|lastpage)$/;

/**
 * Whether a key speaks of the next page even in an object that has an id. There, a `total` or an
 * `after` is the record's own field, but `hasMore` or `nextCursor` is not.
 */
export function isAboutNextPage(key: string): boolean {
  const name = toPlainName(key);
  return (
    !ALSO_RECORD_FIELDS.test(name) && NEXT_PAGE_KINDS.some((kind) => PAGING_KEYS[kind].test(name))
  );
}
