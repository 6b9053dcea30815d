import { HEADER_NAME, explainReservedHeader } from '../common/header-names.js';

const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** Checks a decision's `headers`, and lower-cases their names. Errors never quote a value. */
export function readDecisionHeaders(
  given: unknown,
  refuse: (reason: string) => never,
): Readonly<Record<string, string>> {
  // A Map or a Headers object has no keys of its own, and would read as empty.
  if (Object.prototype.toString.call(given) !== '[object Object]') {
    refuse("has `headers` that are not a plain object. To forward the caller's, leave the key out");
  }
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(given as object)) {
    if (!HEADER_NAME.test(name)) refuse('has a name in `headers` that is no legal header name');
    const lower = name.toLowerCase();
    const isText = typeof value === 'string' && HEADER_VALUE.test(value);
    const fault =
      explainReservedHeader(name) ??
      (Object.hasOwn(headers, lower) ? 'is there twice' : !isText && 'is not one line of text');
    if (fault) refuse(`has "${name}" in \`headers\`, which ${fault}`);
    headers[lower] = value;
  }
  return Object.freeze(headers);
}
