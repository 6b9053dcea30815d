const MAX_NAME_LENGTH = 100;
const MAX_PROBLEMS = 50;

/** Quotes an argument's name for a message, and shortens it, as it may be the caller's own text. */
export function quoted(path: string): string {
  return JSON.stringify(shortKey(path));
}

export function shortKey(key: string): string {
  return key.length > MAX_NAME_LENGTH ? `${key.slice(0, MAX_NAME_LENGTH)}…` : key;
}

export function childPath(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

export function isRequired(path: string): string {
  return `${quoted(path)} is required.`;
}

export function mustBe(path: string, type: string): string {
  return `${quoted(path)} must be ${/^[aio]/.test(type) ? 'an' : 'a'} ${type}.`;
}

/** Removes duplicate problems, and limits their number to what a model can use. */
export function shortList(problems: readonly string[]): string[] {
  const distinct = [...new Set(problems)];
  const more = distinct.length - MAX_PROBLEMS;
  return more > 0 ? [...distinct.slice(0, MAX_PROBLEMS), `And ${more} more.`] : distinct;
}
