import { quoteShort } from '../budget/describe-part.js';
import { Failure } from '../common/failure.js';
import type { Replacement } from './edit.argument.js';
import { NOT_WRITTEN } from './refuse-edit.js';

interface Match {
  readonly start: number;
  readonly replacement: Replacement;
}

/**
 * Replaces in a text, or in the strings of a JSON value. Every `old` is looked up in the value as it
 * was read, so that one replacement never changes what another finds.
 */
export function replaceTexts(value: unknown, replacements: readonly Replacement[]): unknown {
  const texts: string[] = [];
  mapStrings(value, (text) => texts.push(text));
  const matches = new Map<number, Match[]>();
  const problems: string[] = [];
  for (const [index, replacement] of replacements.entries()) {
    const found = findTwice(texts, replacement.old);
    const label = `replace[${index}].old (${quoteShort(replacement.old)})`;
    if (found.length === 0)
      problems.push(`${label} does not occur. ${explainMiss(texts, replacement.old, value)}`);
    else if (found.length > 1)
      problems.push(`${label} occurs more than once. Add the text around it.`);
    else {
      const [{ at, start }] = found as [{ at: number; start: number }];
      const earlier = matches.get(at) ?? [];
      const end = start + replacement.old.length;
      if (
        earlier.some(
          (other) => other.start < end && start < other.start + other.replacement.old.length,
        )
      )
        problems.push(`${label} overlaps an earlier one. Join the two.`);
      matches.set(at, [...earlier, { start, replacement }]);
    }
  }
  if (problems.length > 0)
    throw Failure.of(409, 'edit_mismatch', `${problems.slice(0, 10).join(' ')} ${NOT_WRITTEN}`);
  let at = 0;
  return mapStrings(value, (text) => applyMatches(text, matches.get(at++) ?? []));
}

const mapStrings = (value: unknown, change: (text: string) => unknown): unknown =>
  JSON.parse(JSON.stringify(value), (_key, inner: unknown) =>
    typeof inner === 'string' ? change(inner) : inner,
  );

/** Finds at most two occurrences, which is enough to know whether there is exactly one. `at` indexes `texts`. */
function findTwice(texts: readonly string[], wanted: string): { at: number; start: number }[] {
  const found: { at: number; start: number }[] = [];
  for (const [at, text] of texts.entries()) {
    for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + 1)) {
      if (found.push({ at, start }) === 2) return found;
    }
  }
  return found;
}

const applyMatches = (text: string, matches: readonly Match[]): string =>
  matches
    .toSorted((a, b) => b.start - a.start)
    .reduce(
      (edited, { start, replacement }) =>
        edited.slice(0, start) + replacement.new + edited.slice(start + replacement.old.length),
      text,
    );

/** Ways in which a model miscopies a text, each with a function that removes that difference. */
const NEAR_MISSES: readonly [hint: string, loosen: (text: string) => string][] = [
  [
    'It does with other line endings: the value has \\r\\n.',
    (text) => text.replaceAll('\r\n', '\n'),
  ],
  ['It does with other spaces or line breaks.', (text) => text.replace(/\s+/g, ' ')],
  [
    'It does in another case, or with accents written another way.',
    (text) => text.normalize('NFKC').toLowerCase(),
  ],
  [
    'It does with other quotes or dashes.',
    (text) => text.replace(/[‘’“”"]/g, "'").replace(/[–—]/g, '-'),
  ],
];

function explainMiss(texts: readonly string[], wanted: string, value: unknown): string {
  const whole = texts.join('\0');
  const near = NEAR_MISSES.find(([, loosen]) => loosen(whole).includes(loosen(wanted)));
  if (near) return near[0];
  return typeof value === 'string'
    ? 'Copy it exactly from the current value.'
    : 'Only single strings of the JSON are searched, and not its keys or numbers.';
}
