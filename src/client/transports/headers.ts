import { validateHeaderName, validateHeaderValue } from 'node:http';

function isHeader(name: string, value: unknown): boolean {
  if (typeof value !== 'string') return false;
  try {
    validateHeaderName(name);
    // `Headers` trims too, so a token read from a file may keep its last newline.
    validateHeaderValue(name, value.trim());
    return true;
  } catch {
    return false;
  }
}

/** Lists the invalid headers. Unlike the errors of `Headers`, the messages never quote a value. */
export function headerProblems(headers: object): string[] {
  if (Symbol.iterator in headers) return ['`headers` must be a plain object of names and values.'];
  return Object.entries(headers)
    .filter(([name, value]) => !isHeader(name, value))
    .map(([name]) => `the header ${JSON.stringify(name)} needs a legal name and one line of text.`);
}
