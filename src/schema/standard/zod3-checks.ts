import { intersect } from '../combine-shapes.js';
import { matching } from '../pattern.js';
import type { Shape } from '../shape.js';
import type { Zod3Check } from './zod3.interface.js';

type Rules = Readonly<Record<string, (check: Zod3Check) => Shape>>;

const inWords = (note: string): Shape => ({ notes: [note] });
const format = (name: string): Shape => ({ keywords: { format: name } });
const nothing = (): Shape => ({});

const STRING_RULES: Rules = {
  min: ({ value }) => ({ keywords: { minLength: value } }),
  max: ({ value }) => ({ keywords: { maxLength: value } }),
  length: ({ value }) => ({ keywords: { minLength: value, maxLength: value } }),
  regex: ({ regex }) => (regex ? matching(regex.source, regex.flags) : {}),
  startsWith: ({ value }) => inWords(`Must start with ${JSON.stringify(value)}.`),
  endsWith: ({ value }) => inWords(`Must end with ${JSON.stringify(value)}.`),
  includes: ({ value }) => inWords(`Must contain ${JSON.stringify(value)}.`),
  url: () => format('uri'),
  ip: ({ version }) => (version ? format(`ip${version}`) : inWords('An IP address.')),
  // JSON Schema's `time` and `date-time` demand a zone.
  time: () => inWords('A time, as HH:MM:SS.'),
  datetime({ local, offset }) {
    if (local) return inWords('An ISO 8601 date-time, whose zone may be left out.');
    return { ...format('date-time'), notes: offset ? [] : ['In UTC, ending in Z.'] };
  },
  trim: nothing,
  toLowerCase: nothing,
  toUpperCase: nothing,
};

const NUMBER_RULES: Rules = {
  int: () => ({ type: 'integer' }),
  min: ({ value, inclusive }) => ({
    keywords: inclusive ? { minimum: value } : { exclusiveMinimum: value },
  }),
  max: ({ value, inclusive }) => ({
    keywords: inclusive ? { maximum: value } : { exclusiveMaximum: value },
  }),
  multipleOf: ({ value }) => ({ keywords: { multipleOf: value } }),
};

/** A check with no rule here, such as `email` or `cuid`, becomes a `format` of the same name. */
export const readStringChecks = (checks: readonly Zod3Check[]): Shape =>
  checks
    .map((check) => STRING_RULES[check.kind]?.(check) ?? format(check.kind))
    .reduce(intersect, { type: 'string' });

export const readNumberChecks = (checks: readonly Zod3Check[]): Shape =>
  checks
    .map((check) => NUMBER_RULES[check.kind]?.(check) ?? {})
    .reduce(intersect, { type: 'number' });
