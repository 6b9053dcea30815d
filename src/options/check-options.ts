import { isRecord } from '../common/objects.js';
import type { McpPaging } from '../interfaces/paging.interface.js';

/** A rule for one option: a test, and a description of what it accepts for the error message. */
export interface Rule {
  readonly expected: string;
  accepts(value: unknown): boolean;
  /** The rules for an object's own keys. */
  readonly keys?: Rules;
}
export type Rules = Readonly<Record<string, Rule>>;

export const rule = (expected: string, accepts: (value: unknown) => boolean): Rule => ({
  expected,
  accepts,
});
export const either = (...rules: Rule[]): Rule => ({
  expected: rules.map(({ expected }) => expected).join(', or '),
  accepts: (value) => rules.some((one) => one.accepts(value)),
  keys: rules.find(({ keys }) => keys)?.keys,
});
export const listOf = (item: Rule): Rule =>
  rule(
    `a list, each item ${item.expected}`,
    (value) => Array.isArray(value) && value.every((one) => item.accepts(one)),
  );
export const oneOf = (...values: unknown[]): Rule =>
  rule(values.map((value) => JSON.stringify(value)).join(' or '), (value) =>
    values.includes(value),
  );
export const objectWith = (keys: Rules): Rule => ({ ...object, keys });

export const object = rule('an object', isRecord);
export const text = rule('a string', (value) => typeof value === 'string' && value !== '');
export const prose = rule('a string', (value) => typeof value === 'string');
/** In a smaller budget, the note that a result was shortened would not fit. */
const MIN_BUDGET = 200;
export const budget = rule(
  `true, false or a whole number of characters, ${MIN_BUDGET} or more`,
  (value) => flag.accepts(value) || (Number.isSafeInteger(value) && Number(value) >= MIN_BUDGET),
);
export const flag = rule('true or false', (value) => typeof value === 'boolean');
export const callback = rule('a function', (value) => typeof value === 'function');
// Node's timers fire at once past 2^31 - 1 milliseconds.
export const count = rule(
  'a whole number from 1 to 2147483647',
  (value) => Number.isInteger(value) && (value as number) > 0 && (value as number) < 2 ** 31,
);
export const httpUrl = rule(
  'an http(s) URL with no fragment',
  (value) =>
    typeof value === 'string' && /^https?:\/\/[^\s"\\#]+$/i.test(value) && URL.canParse(value),
);
export const secret = rule(
  'a string or bytes, at least 32 bytes long',
  (value) =>
    (typeof value === 'string' || ArrayBuffer.isView(value)) &&
    Buffer.byteLength(value as string) >= 32,
);
export const scope = rule(
  'an OAuth scope, with no space or quote',
  (value) => typeof value === 'string' && /^[\x21\x23-\x5b\x5d-\x7e]+$/.test(value),
);

/** Returns a message for each option that is unknown, or whose value breaks its rule. */
export function checkOptions(options: object, rules: Rules, prefix = ''): string[] {
  return Object.entries(options).flatMap(([key, value]) => {
    const keyRule = Object.hasOwn(rules, key) ? rules[key] : undefined;
    if (!keyRule) {
      return `\`${prefix}${key}\` is not an option. Use one of: ${Object.keys(rules).join(', ')}.`;
    }
    if (value === undefined) return [];
    if (!keyRule.accepts(value)) return `\`${prefix}${key}\` must be ${keyRule.expected}.`;
    return keyRule.keys && isRecord(value)
      ? checkOptions(value, keyRule.keys, `${prefix}${key}.`)
      : [];
  });
}

/** For the module, a tool and a resource. */
export const RESULT_RULES = { hide: listOf(text), reveal: either(flag, listOf(text)) };

/** For the module and a tool. */
export const paging = either(
  oneOf(false),
  objectWith({
    page: text,
    firstPage: oneOf(0, 1),
    offset: text,
    cursor: text,
    size: text,
    maxSize: count,
    rows: text,
    total: either(text, oneOf(false)),
    next: text,
  } satisfies Record<keyof McpPaging, Rule>),
);
