import type { Exposure } from '../report.interface.js';
import { compareOptions } from './compare-options.js';
import { compareSchemas } from './compare-schemas.js';
import { describeChange, isSame, pairByKey, without } from './differences.js';
import type { Effect, Finding } from './snapshot.interface.js';

type Rule = (before: unknown, after: unknown, entry?: Exposure) => Finding[];

/** With format 2 came the options, and a default title and description for every tool. */
const ADDED_IN_FORMAT_2 = ['options', 'title', 'description'];

export const LIST_FIELDS = ['guards', 'metadata', 'scopes', 'tags', 'omit', 'fixed'] as const;

const listRule =
  (removed: (item: string, entry?: Exposure) => Finding, added: (item: string) => Finding): Rule =>
  (before = [], after = [], entry) => {
    const [was, is] = [before, after] as [string[], string[]];
    return [
      ...without(was, is).map((item) => removed(item, entry)),
      ...without(is, was).map(added),
    ];
  };

const flagRule =
  (on: Finding, off: Finding): Rule =>
  (_before, after) => [after ? on : off];

const valueRule =
  (effect: Effect, what: string): Rule =>
  (before, after) => [[effect, describeChange(what, before, after)]];

// Reserving a field counts as `other`: the schema's own change already shows that it breaks
// callers.
const reservedRule = (state: string): Rule =>
  listRule(
    (name, entry) => [
      entry?.omit?.includes(name) || entry?.fixed?.includes(name) ? 'other' : 'widens',
      `"${name}" is no longer ${state}`,
    ],
    (name) => ['other', `"${name}" is now ${state}`],
  );

// Any change counts as widening, because only the guard or authorizer knows what these mean.
const accessDataRule = (what: string): Rule =>
  listRule(
    (item) => ['widens', `${what} ${item} was removed, which may change who gets in`],
    (item) => ['widens', `${what} ${item} was added, which may change who gets in`],
  );

export const barrierRule = (what: string): Rule =>
  listRule(
    (item) => ['widens', `${what} ${item} was removed`],
    (item) => ['breaks', `${what} ${item} was added, and may refuse callers`],
  );

const RULES = new Map<string, Rule>(
  Object.entries({
    guards: barrierRule('guard'),
    scopes: barrierRule('scope'),
    metadata: accessDataRule('metadata'),
    tags: accessDataRule('tag'),
    omit: reservedRule('omitted'),
    fixed: reservedRule('fixed'),
    confirm: flagRule(
      ['breaks', 'now needs confirmation, which not every client can ask for'],
      ['widens', 'no longer needs confirmation'],
    ),
    readOnlyHint: flagRule(
      ['other', 'is now read-only'],
      ['widens', 'was read-only and now writes'],
    ),
    destructiveHint: flagRule(
      ['widens', 'is now destructive'],
      ['other', 'is no longer destructive'],
    ),
    options: compareOptions,
    uri: valueRule('breaks', 'uri'),
    uriTemplate: valueRule('breaks', 'uriTemplate'),
    mimeType: valueRule('breaks', 'mimeType'),
    inputSchema: (before, after) => compareSchemas(before, after, 'argument'),
    outputSchema: (before, after) => compareSchemas(before, after, 'result'),
  } satisfies Partial<Record<keyof Exposure, Rule>>),
);

/** How a tool, resource or prompt changed. A field with no rule still counts, as `other`. */
export function compareEntries(
  before: Exposure | undefined,
  after: Exposure | undefined,
): Finding[] {
  if (!after) return [['breaks', 'was removed']];
  if (!before) {
    const access = after.readOnlyHint === false ? 'writes' : 'reads';
    const guards = after.guards.join(', ') || 'none';
    return [['widens', `is new (${after.route ?? 'standalone'}; ${access}; guards: ${guards})`]];
  }
  // A format 1 entry is compared only on the fields that it has.
  const isAbsentInFormat1 = (key: string): boolean =>
    !before.options && !(key in before) && ADDED_IN_FORMAT_2.includes(key);
  return pairByKey<unknown>({ ...before }, { ...after }).flatMap(([key, was, is]) => {
    if (isSame(was, is) || isAbsentInFormat1(key)) return [];
    const findings = RULES.get(key)?.(was, is, after) ?? [];
    // A difference that no rule reports, such as guards in another order, still counts.
    return findings.length > 0 ? findings : valueRule('other', key)(was, is, after);
  });
}
