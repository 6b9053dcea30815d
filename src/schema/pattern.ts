import type { Shape } from './shape.js';

/** For each flag, a test of whether a pattern contains anything that the flag affects. */
const MEANINGFUL_FLAGS: Readonly<Record<string, RegExp>> = {
  i: /\p{L}/u,
  m: /[$^]/,
  s: /\./,
  v: /\[/,
  y: /^(?!\^)/,
};

/** Whether every host's regular expression engine takes this as a `pattern`. */
export function isPortablePattern(source: string, flags = ''): boolean {
  const escapes: string[] = source.match(/\\./gs) ?? [];
  if (escapes.some((escape) => /[pPk1-9]/.test(escape))) return false;
  const unescaped = source.replace(/\\[^ux]/gs, '_');
  if (/\(\?(?:<?[=!]|[ims-])/.test(unescaped)) return false;
  if (flags.split('').some((flag) => MEANINGFUL_FLAGS[flag]?.test(unescaped))) return false;
  try {
    RegExp(source, 'u');
    return true;
  } catch {
    return false;
  }
}

/** Describes a regular expression: as a `pattern` if hosts can compile it, or else in a note. */
export function matching(source: string, flags = ''): Shape {
  return isPortablePattern(source, flags)
    ? { keywords: { pattern: source } }
    : { keywords: { pattern: undefined }, notes: [`Must match /${source}/${flags}.`] };
}
