/**
 * A pattern that matches as a regular expression does, but in time linear in the text, because the
 * matcher never tries the same step at the same position twice.
 */
export type Pattern<Label> = readonly Step<Label>[];

type Step<Label> =
  | { readonly read: RegExp }
  /** Continues at one of these offsets from this step, trying them in order. */
  | { readonly jumps: readonly number[] }
  /** The start or the end of a capture. */
  | { readonly label: Label };

/** Matches `source` once. It is a regular expression that must not contain a repetition. */
export const unit = (source: string): Pattern<never> => [{ read: new RegExp(source, 'y') }];

export const optional = <Label>(pattern: Pattern<Label>): Pattern<Label> => [
  { jumps: [1, pattern.length + 1] },
  ...pattern,
];

export function oneOrMore<Label>(pattern: Pattern<Label>, isLazy = false): Pattern<Label> {
  const [again, onward] = [-pattern.length, 1];
  return [...pattern, { jumps: isLazy ? [onward, again] : [again, onward] }];
}

export const anyNumber = <Label>(pattern: Pattern<Label>, isLazy = false): Pattern<Label> => [
  { jumps: isLazy ? [pattern.length + 2, 1] : [1, pattern.length + 2] },
  ...oneOrMore(pattern, isLazy),
];

/** Captures do not nest. */
export const capture = <Label>(label: Label, pattern: Pattern<Label>): Pattern<Label> => [
  { label },
  ...pattern,
  { label },
];

interface Mark<Label> {
  readonly label: Label;
  readonly position: number;
  readonly previous: Mark<Label> | undefined;
}

/** The captures in their order, if the pattern matches the whole text. */
export function matchWhole<Label>(
  pattern: Pattern<Label>,
  text: string,
): [Label, string][] | undefined {
  const tried: (Uint8Array | undefined)[] = [];
  const pending: [index: number, position: number, last?: Mark<Label>][] = [[0, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [index, position, last] = next;
    const step = pattern[index];
    if (!step) {
      if (position === text.length) return collectCaptures(last, text);
    } else if ('read' in step) {
      step.read.lastIndex = position;
      if (step.read.test(text)) pending.push([index + 1, step.read.lastIndex, last]);
    } else if ('label' in step) {
      pending.push([index + 1, position, { label: step.label, position, previous: last }]);
    } else {
      const positions = (tried[index] ??= new Uint8Array(text.length + 1));
      if (positions[position]) continue;
      positions[position] = 1;
      for (let at = step.jumps.length - 1; at >= 0; at--) {
        pending.push([index + step.jumps[at]!, position, last]);
      }
    }
  }
  return undefined;
}

function collectCaptures<Label>(last: Mark<Label> | undefined, text: string): [Label, string][] {
  const captures: [Label, string][] = [];
  for (let end = last; end; end = end.previous!.previous) {
    captures.push([end.label, text.slice(end.previous!.position, end.position)]);
  }
  return captures.reverse();
}
