const ESCAPES: Record<string, string> = {
  '\\"': '"',
  "'": "\\'",
  '\u2028': '\\u2028',
  '\u2029': '\\u2029',
};

export const comment = (text: string): string => `// ${text.replace(/\s+/g, ' ')}`;

/** Writes a single-quoted string literal, which is safe inside a line that is commented out. */
export function literal(text: string): string {
  const inside = JSON.stringify(text).slice(1, -1);
  return `'${inside.replace(/\\.|['\u2028\u2029]/g, (match) => ESCAPES[match] ?? match)}'`;
}
