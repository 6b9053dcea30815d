const ESCAPES: Record<string, string> = {
  '\\"': '"',
  "'": "\\'",
  '\u2028': '\\u2028',
  '\u2029': '\\u2029',
};

export const comment = (text: string): string => `// ${text.replace(/\s+/g, ' ')}`;

/** In single quotes, and with no character that would end the comment that a line may stand in. */
export function literal(text: string): string {
  const inside = JSON.stringify(text).slice(1, -1);
  return `'${inside.replace(/\\.|['\u2028\u2029]/g, (match) => ESCAPES[match] ?? match)}'`;
}
