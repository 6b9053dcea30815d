import type { TypesFile } from '../../types/types-file.interface.js';

const LINE_WIDTH = 120;

// Without the type annotation, the compiler would infer a type as large as the data.
const HEAD = `// Written by \`nestjs-mcp types\`. Do not edit it: run the command again.
// Pass \`mcpTypes\` to McpModule.forRoot() as \`types\`.
/* eslint-disable */
// prettier-ignore
export const mcpTypes: { formatVersion: number; controllers: object[]; definitions: object } = `;

/** JSON in which a short value takes one line, so that a change to a field is one line of a diff. */
function format(value: unknown, indent: string): string {
  const short = JSON.stringify(value);
  if (typeof value !== 'object' || indent.length + short.length <= LINE_WIDTH) return short;
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const lines = Object.entries(value!)
    .filter(([, one]) => one !== undefined)
    .map(
      ([key, one]) => `${inner}${isList ? '' : `${JSON.stringify(key)}: `}${format(one, inner)}`,
    );
  return `${isList ? '[' : '{'}\n${lines.join(',\n')}\n${indent}${isList ? ']' : '}'}`;
}

export const writeTypes = (file: TypesFile): string => `${HEAD}${format(file, '')};\n`;

/** Whether some version of this command wrote the text. */
export const isTypesFile = (text: string): boolean => /\bexport const mcpTypes\b/.test(text);
