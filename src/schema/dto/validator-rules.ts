import { matching } from '../pattern.js';
import { oneOfEnum, oneOfValues, type JsonType, type Shape } from '../shape.js';
import { STRING_PHRASES } from './validator-phrases.js';

/** What one validator requires of a value. */
export interface RuleShape extends Shape {
  /** The type that a bound such as `@Min()` implies. A declared `integer` wins over it. */
  readonly implies?: JsonType;
  /** The validator passes when the property is missing. */
  readonly passesUndefined?: boolean;
  /** The validator accepts null. If this is not set, it treats null like a missing property. */
  readonly passesNull?: boolean;
}

/** Takes the decorator's own arguments. */
type Rule = (...constraints: never[]) => RuleShape;
type Options = Readonly<Record<string, unknown>> | undefined;

const json = (value: unknown): string =>
  typeof value === 'bigint' ? String(value) : JSON.stringify(value);
const listed = (values: readonly unknown[]): string => values.map(json).join(', ');
const withNote = (note: string, shape: RuleShape = {}): RuleShape =>
  Object.assign({}, shape, { notes: [note] });
const text = (keywords?: Options): RuleShape => ({ type: 'string', keywords });
const list = (keywords?: Options): RuleShape => ({ type: 'array', keywords });
const bounded = (keywords: Options): RuleShape => ({ implies: 'number', keywords });
const dateTime = (): RuleShape => text({ format: 'date-time' });

function allowing(values: readonly unknown[]): RuleShape {
  const passes = { passesUndefined: values.includes(undefined), passesNull: values.includes(null) };
  return Object.assign(passes, oneOfValues(values));
}

/**
 * Describes forbidden values. It leaves out null and `undefined`, which the schema already covers.
 */
function refusing(values: readonly unknown[], opening: string): RuleShape {
  const passes = {
    passesUndefined: !values.includes(undefined),
    passesNull: !values.includes(null),
  };
  const named = values.filter((value) => value !== null && value !== undefined);
  return named.length > 0 ? withNote(`${opening} ${listed(named)}.`, passes) : passes;
}

// This also removes the format or pattern that Swagger's plugin guesses, which is too strict.
const inWords = (note: string): RuleShape =>
  withNote(note, text({ format: undefined, pattern: undefined }));

// Described in words, because a date with no time is valid here but not in `date-time`.
const isoDate: Rule = () => inWords('An ISO 8601 date or date-time.');

// A limit given as a function, such as `() => new Date()`, changes with time, so it is not called.
const dateLimit =
  (side: string): Rule =>
  (limit: unknown) =>
    withNote(
      `Not ${side} ${limit instanceof Date ? limit.toISOString() : 'a date that the server sets'}.`,
      dateTime(),
    );

const LOOSER_EMAIL = /^(allow_(display_name|ip_domain|underscores)|require_display_name)$/;
const isLooserEmail = (options: Options = {}): boolean =>
  options.require_tld === false ||
  Object.keys(options).some((key) => options[key] && LOOSER_EMAIL.test(key));

function strongPassword(options: Options): RuleShape {
  const defaults = { minLength: 8, minLowercase: 1, minUppercase: 1, minNumbers: 1, minSymbols: 1 };
  const { minLength, minLowercase, minUppercase, minNumbers, minSymbols } = {
    ...defaults,
    ...options,
  };
  return withNote(
    `At least ${minLength} characters, with ${minLowercase} lower-case, ${minUppercase} ` +
      `upper-case, ${minNumbers} numeric and ${minSymbols} special.`,
    text(),
  );
}

function phraseRule(phrase: string): Rule {
  return (detail: unknown) => {
    const isNamed = typeof detail === 'string' || typeof detail === 'number';
    return inWords(isNamed ? `${phrase} (${detail}).` : `${phrase}.`);
  };
}

const RULES: Readonly<Record<string, Rule>> = {
  isString: () => text(),
  isBoolean: () => ({ type: 'boolean' }),
  isInt: () => ({ type: 'integer' }),
  isNumber(options: Options) {
    const places = options?.maxDecimalPlaces;
    if (typeof places !== 'number') return { type: 'number' };
    if (places === 0) return { type: 'integer' };
    return withNote(`At most ${places} decimal places.`, { type: 'number' });
  },
  isArray: () => list(),
  isObject: () => ({ type: 'object' }),
  isDate: dateTime,
  isEnum: (entity: object) => oneOfEnum(entity),
  isInstance: () => ({}),

  isDefined: () => ({}),
  isNotEmpty: () => ({ keywords: { minLength: 1 } }),
  isEmpty: () => withNote('Must be left empty.', { passesUndefined: true }),
  equals: (value: unknown) => allowing([value]),
  notEquals: (value: unknown) => refusing([value], 'Not'),
  isIn: allowing,
  isNotIn: (values: unknown[]) => refusing(values, 'None of:'),

  min: (minimum: number) => bounded({ minimum }),
  max: (maximum: number) => bounded({ maximum }),
  // Swagger's plugin writes these as a bound of 1 and -1, which would refuse 0.5.
  isPositive: () => bounded({ exclusiveMinimum: 0, minimum: undefined }),
  isNegative: () => bounded({ exclusiveMaximum: 0, maximum: undefined }),
  // The validator cuts the fraction off its divisor.
  isDivisibleBy: (divisor: number) =>
    bounded({ multipleOf: Math.abs(Math.trunc(divisor)) || undefined }),
  // These two take a number or its text, so the declared type decides.
  isLatitude: () => withNote('A latitude.', { keywords: { minimum: -90, maximum: 90 } }),
  isLongitude: () => withNote('A longitude.', { keywords: { minimum: -180, maximum: 180 } }),
  minDate: dateLimit('before'),
  maxDate: dateLimit('after'),

  minLength: (minLength: number) => text({ minLength }),
  maxLength: (maxLength: number) => text({ maxLength }),
  isLength: (minLength: number, maxLength?: number) =>
    text(maxLength === undefined ? { minLength } : { minLength, maxLength }),
  isByteLength: (min: number, max?: number) =>
    withNote(max === undefined ? `At least ${min} bytes.` : `${min} to ${max} bytes.`, text()),
  matches: (pattern: RegExp | string, flags?: string) => ({
    type: 'string',
    ...(typeof pattern === 'string'
      ? matching(pattern, flags)
      : matching(pattern.source, pattern.flags)),
  }),
  contains: (seed: string) => withNote(`Must contain ${json(seed)}.`, text()),
  notContains: (seed: string) => withNote(`Must not contain ${json(seed)}.`, text()),
  isBooleanString: () => oneOfValues(['true', 'false', '1', '0']),
  isDateString: isoDate,
  isIso8601: isoDate,
  isRFC3339: dateTime,
  isEmail: (options: Options) =>
    isLooserEmail(options) ? inWords('An email address.') : text({ format: 'email' }),
  isIp: (version?: string | number) =>
    String(version) === '4'
      ? text({ format: 'ipv4' })
      : inWords(version ? 'An IPv6 address.' : 'An IP address.'),
  // Described in words: `example.com` is valid here, as are characters that `uri` refuses.
  isUrl: (options: Options) =>
    inWords(options?.require_protocol ? 'A URL with its protocol.' : 'A URL.'),
  isUuid(version: unknown) {
    const versions = [version].flat().map(String);
    const uuid = text({ format: 'uuid' });
    return versions.every((one) => /^\d$/.test(one))
      ? withNote(`Version ${versions.join(' or ')}.`, uuid)
      : uuid;
  },
  isStrongPassword: strongPassword,

  arrayNotEmpty: () => list({ minItems: 1 }),
  arrayMinSize: (minItems: number) => list({ minItems }),
  arrayMaxSize: (maxItems: number) => list({ maxItems }),
  arrayUnique: () => list({ uniqueItems: true }),
  arrayContains: (values: unknown[]) => withNote(`Must contain ${listed(values)}.`, list()),
  arrayNotContains: (values: unknown[]) => withNote(`Must not contain ${listed(values)}.`, list()),
  isNotEmptyObject: () => withNote('Must not be empty.', { type: 'object' }),
};

/** Every built-in validator of class-validator, by the name in its metadata. */
export const VALIDATOR_RULES: ReadonlyMap<string, Rule> = new Map([
  ...Object.entries(RULES),
  ...Object.entries(STRING_PHRASES).map(([name, phrase]) => [name, phraseRule(phrase)] as const),
]);
