/** The message and its `params` are the two levels that hold a call's arguments. */
export const LEVELS_ABOVE_ARGUMENTS = 2;

/** Whether JSON text has more than this many levels. It reads the text without parsing it. */
export function nestsDeeper(text: string, levels: number): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > levels) return true;
  }
  return false;
}
