import {
  anyNumber,
  capture,
  oneOrMore,
  optional,
  unit,
  type Pattern,
} from '../common/linear-pattern.js';
import { escapeRegExp } from '../common/text.js';

export interface Variable {
  readonly name: string;
  readonly isExploded: boolean;
  /** `{name:3}` holds only the start of the value. */
  readonly isPrefix: boolean;
}

/** One `{…}` expression of a template. */
export interface Expression {
  readonly operator: string;
  readonly variables: readonly Variable[];
  /** The fixed text up to the next expression. */
  readonly textAfter: string;
  /** Whether it is in the query or the fragment. */
  readonly isPastPath: boolean;
}

/** One way to split a URI among the variables, where RFC 6570 allows several. */
export interface MatchMode {
  /**
   * Values must be percent-encoded as an expansion would write them. People often type them raw.
   */
  readonly isEncoded: boolean;
  /** Each value must be non-empty, and ends at the first character of whatever follows it. */
  readonly isPlain: boolean;
}

export const isQuery = ({ operator }: Expression): boolean => operator === '?' || operator === '&';

/** The reserved characters, except `,`, which separates a list's items. */
const RESERVED = ":/?#[]@!$&'()*+;=";

const characterExcept = (excluded: string): Pattern<never> =>
  unit(`[^%${escapeRegExp(excluded).replaceAll('-', '\\x2d')}]|%[\\da-fA-F]{2}`);

/**
 * Matches fixed text. Clients may send characters that are illegal in a URI either encoded or raw.
 */
const literal = (text: string): Pattern<never> =>
  unit(
    Array.from(text, (character) =>
      /[^!-~]|["<>\\^`|]/.test(character)
        ? `(?:${escapeRegExp(character)}|${encodeURIComponent(character)})`
        : escapeRegExp(character),
    ).join(''),
  );

export function compilePattern(
  start: string,
  expressions: readonly Expression[],
  reading: MatchMode,
): Pattern<Expression> {
  return [
    ...literal(start),
    ...expressions.flatMap((expression, index) => [
      ...(isQuery(expression)
        ? queryPattern(expression, reading)
        : valuesPattern(expression, expressions[index + 1], reading)),
      ...literal(expression.textAfter),
    ]),
  ];
}

/** Matches `name=value` pairs in any order. `readQuery` checks their names afterwards. */
function queryPattern(
  expression: Expression,
  { isEncoded, isPlain }: MatchMode,
): Pattern<Expression> {
  const names = expression.variables.map(({ name }) => escapeRegExp(name)).join('|');
  const pair = [...unit(`(?:${names})=`), ...anyNumber(characterExcept(RESERVED), !isPlain)];
  const pairs = isEncoded
    ? [...pair, ...anyNumber([...literal('&'), ...pair])]
    : anyNumber(characterExcept('#'));
  return optional([...literal(expression.operator), ...capture(expression, pairs)]);
}

function valuesPattern(
  expression: Expression,
  next: Expression | undefined,
  reading: MatchMode,
): Pattern<Expression> {
  const { operator, variables, isPastPath } = expression;
  const character = characterExcept(excludedFrom(expression, next, reading));
  const filled = oneOrMore(character, !reading.isPlain);
  // A path segment must not be empty: `notes://` must not match `notes://{id}`.
  const isSegment = !isPastPath && ['', '+', '/'].includes(operator);
  const value = reading.isPlain || isSegment ? filled : anyNumber(character, true);
  const others = reading.isPlain
    ? variables.slice(1).flatMap(() => [...literal(','), ...value])
    : [];

  if (operator === '' || operator === '+') return capture(expression, [...value, ...others]);
  if (operator === '#')
    return optional([...literal('#'), ...capture(expression, [...value, ...others])]);

  return variables.flatMap((variable) => {
    const alone = { ...expression, variables: [variable] };
    const item =
      operator === ';'
        ? [
            ...literal(`;${variable.name}`),
            ...capture(alone, optional([...literal('='), ...value])),
          ]
        : [...literal(operator), ...capture(alone, value)];
    return variable.isExploded ? anyNumber(item) : optional(item);
  });
}

/** The characters that end one of the expression's values. */
function excludedFrom(
  { operator, variables, textAfter, isPastPath }: Expression,
  next: Expression | undefined,
  { isEncoded, isPlain }: MatchMode,
): string {
  const own = operator === '.' || operator === ';' ? operator : variables.length > 1 ? ',' : '';
  const following = next ? (textAfter[0] ?? next.operator.replace('&', '')) : '';
  const delimiters = isPastPath ? '/?#&' : '/?#';

  if (operator === '#') return isPlain ? ',' : '';
  if (operator !== '+')
    return (isEncoded ? RESERVED : delimiters) + (isPlain ? own + following : '');
  // Only the last expression may contain `?` or `#`. Before another, they start the query or
  // fragment.
  if (!isPlain) return next && !isPastPath ? '?#' : '';
  return variables.length > 1 ? delimiters + own + following : delimiters.replace('/', '');
}
