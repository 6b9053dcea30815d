import { escapeRegExp } from '../common/text.js';
import type { PathShape } from './path-template.js';

type Segment = PathShape[number];

const LITERAL = 0;
const WILDCARD = 3;

/** Routers that pick the most specific route prefer the lower rank. */
function rank(segment: Segment): number {
  const variables = segment.filter((token) => typeof token === 'object');
  if (variables.length === 0) return LITERAL;
  if (variables.some(({ wildcard }) => wildcard)) return WILDCARD;
  return segment.length > 1 || variables[0]!.pattern ? 1 : 2;
}

const toLiteral = (segment: Segment): string => (segment as string[]).join('').toLowerCase();

/** False if no URL can match both. A false positive is harmless: it costs one test for each URL. */
export function mayOverlap(a: PathShape, b: PathShape): boolean {
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const ranks = [rank(a[index]!), rank(b[index]!)];
    if (ranks.includes(WILDCARD)) return true;
    const bothLiteral = ranks.every((one) => one === LITERAL);
    if (bothLiteral && toLiteral(a[index]!) !== toLiteral(b[index]!)) return false;
  }
  return a.length === b.length;
}

/** Negative when `a` is the more specific. */
export function compareSpecificity(a: PathShape, b: PathShape): number {
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const difference = rank(a[index]!) - rank(b[index]!);
    if (difference !== 0) return difference;
  }
  return b.length - a.length;
}

export function toRegExp(shape: PathShape, caseSensitive: boolean): RegExp {
  const segments = shape.map((segment) =>
    segment
      .map((token, index) => {
        if (typeof token === 'string') return escapeRegExp(token);
        if (token.wildcard) return '.+';
        if (token.pattern) return `(?:${token.pattern.replace(/^\^|\$$/g, '')})`;
        // A later variable in a segment stops at its separator, which keeps matching linear.
        const separator = index > 1 ? segment[index - 1] : undefined;
        return `[^/${typeof separator === 'string' ? escapeRegExp(separator.at(-1)!) : ''}]+`;
      })
      .join(''),
  );
  return new RegExp(`^/${segments.join('/')}$`, caseSensitive ? '' : 'i');
}
