import { ConfigurationError } from '../common/configuration.error.js';
import { matchWhole, type Pattern } from '../common/linear-pattern.js';
import {
  compilePattern,
  isQuery,
  type Expression,
  type MatchMode,
  type Variable,
} from './uri-template-pattern.js';

export type UriVariables = Record<string, string | string[]>;

const MAX_URI_LENGTH = 8192;
const EXPRESSION = /^([+#./;?&]?)((?:\w[\w.]*(?:\*|:\d+)?(?:,(?=\w)|$))+)$/;
const DOT_SEGMENT = /(?:^|[/\\])\.{1,2}(?:[/\\]|$)/;

/** Tried in order, strictest first. The last matches every URI that any of the others does. */
const READINGS: readonly MatchMode[] = [
  { isEncoded: true, isPlain: true },
  { isEncoded: true, isPlain: false },
  { isEncoded: false, isPlain: true },
  { isEncoded: false, isPlain: false },
];

/** A variable, with the values found for it at one place in the URI. */
type Found = [Variable, string[]];

/**
 * Matches URIs against an RFC 6570 template, in linear time. The SDK's matcher does not decode
 * values, and other libraries backtrack, return wrong values or need the query in the template's
 * order.
 */
export class UriTemplate {
  readonly variables: string[];
  private readonly fixedLength: number;
  private readonly hasQueryOrFragment: boolean;
  private readonly queryVariables: readonly Variable[];
  private readonly patterns: readonly Pattern<Expression>[];

  constructor(source: string) {
    const { start, expressions } = parse(source);
    const listVariables = (some: Expression[]): Variable[] => some.flatMap((one) => one.variables);
    this.variables = listVariables(expressions).map(({ name }) => name);
    this.queryVariables = listVariables(expressions.filter(isQuery));
    this.fixedLength = expressions.reduce((sum, one) => sum + one.textAfter.length, start.length);
    this.hasQueryOrFragment = /[?#]/.test(source);
    this.patterns = READINGS.map((reading) => compilePattern(start, expressions, reading));
  }

  /**
   * Ranks templates that match one URI: the one with more fixed text wins. A template ranks last if
   * it could match the URI's query or fragment only as part of a `{+variable}`.
   */
  rankFor(uri: string): number {
    return !this.hasQueryOrFragment && /[?#]/.test(uri) ? -1 : this.fixedLength;
  }

  /** Returns the variables, decoded once, or `undefined` if the URI does not match. */
  match(uri: string): UriVariables | undefined {
    if (uri.length > MAX_URI_LENGTH || !matchWhole(this.patterns.at(-1)!, uri)) return undefined;
    for (const pattern of this.patterns) {
      const captures = matchWhole(pattern, uri);
      const variables = captures && this.read(captures);
      if (variables) return variables;
    }
    return undefined;
  }

  private read(captures: [Expression, string][]): UriVariables | undefined {
    const found: Found[] = [];
    const unfilled = [...this.queryVariables];
    try {
      for (const [expression, text] of captures) {
        const values = isQuery(expression)
          ? readQuery(text, unfilled)
          : readValues(text, expression);
        if (!values) return undefined;
        found.push(...values);
      }
    } catch {
      // A percent-escape is not valid UTF-8.
      return undefined;
    }
    return gather(found);
  }
}

/** Removes each name that it reads from `unfilled`, so that an unknown or repeated name fails. */
function readQuery(text: string, unfilled: Variable[]): Found[] | undefined {
  const found: Found[] = [];
  for (const pair of text.split('&').filter(Boolean)) {
    const [key, ...rest] = pair.split('=');
    const name = decodeURIComponent(key!);
    const variable = unfilled.find((one) => one.name === name);
    if (!variable) return undefined;
    if (!variable.isExploded) unfilled.splice(unfilled.indexOf(variable), 1);
    found.push([variable, [decodeURIComponent(rest.join('='))]]);
  }
  return found;
}

function readValues(
  text: string,
  { operator, variables, isPastPath }: Expression,
): Found[] | undefined {
  const isList = ['', '+', '#'].includes(operator);
  const items = isList ? text.split(',') : [operator === ';' ? text.slice(1) : text];
  // Each variable takes one item. Extra items go to the exploded variable, or else to the last.
  const taker = variables.find(({ isExploded }) => isExploded) ?? variables.at(-1);
  const over = Math.max(0, items.length - variables.length);
  const found = variables.slice(0, items.length).map((variable): Found => {
    const own = items.splice(0, variable === taker ? 1 + over : 1).map(decodeURIComponent);
    return [variable, variable.isExploded ? own : [own.join(',')]];
  });
  // Refuse `.` and `..`, with which a handler that builds a file path could leave its folder.
  const climbs = found.some(([, values]) => values.some((value) => DOT_SEGMENT.test(value)));
  return climbs && !isPastPath ? undefined : found;
}

function gather(found: readonly Found[]): UriVariables {
  const places = new Map<Variable, string[]>();
  for (const [variable, values] of found) {
    if (places.has(variable)) places.get(variable)!.push(...values);
    else places.set(variable, values);
  }
  // If a name appears several times in the template, a whole value wins over a prefix.
  const ordered = [...places].sort(([a], [b]) => Number(b.isPrefix) - Number(a.isPrefix));
  return Object.fromEntries(
    ordered.map(([{ name, isExploded }, values]) => [name, isExploded ? values : values[0]!]),
  );
}

function parse(source: string): { start: string; expressions: Expression[] } {
  // Even items are fixed text, odd ones are expressions.
  const parts = source.split(/\{([^{}]*)\}/);
  if (/[{}]/.test(parts.join(''))) refuse(source, 'a brace has no partner');

  const expressions: Expression[] = [];
  for (let index = 1; index < parts.length; index += 2) {
    const [text, textAfter = '', next] = parts.slice(index);
    const [, operator = '', list] =
      EXPRESSION.exec(text!) ?? refuse(source, `{${text}} is no expression`);
    const variables = list!.split(',').map((spec) => ({
      name: spec.replace(/[*:].*/, ''),
      isExploded: spec.endsWith('*'),
      isPrefix: spec.includes(':'),
    }));
    const isPastPath = /[?#]/.test(parts.slice(0, index + 1).join(''));
    const expression = { operator, variables, textAfter, isPastPath };
    if (!isQuery(expression) && !textAfter && next !== undefined && !/^[#./;?&]/.test(next)) {
      refuse(source, `nothing tells where {${text}} ends`);
    }
    expressions.push(expression);
  }
  if (expressions.filter((one) => one.operator === '+' && one.variables.length === 1).length > 2) {
    refuse(source, 'more than two {+variables} can be read in too many ways');
  }
  return { start: parts[0]!, expressions };
}

function refuse(source: string, reason: string): never {
  throw new ConfigurationError([
    `in its template "${source}", ${reason}. Write it like "notes://{id}{?format}".`,
  ]);
}
