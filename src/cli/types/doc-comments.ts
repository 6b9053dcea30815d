// The compilers' own readers of doc comments differ between versions, so we read the source text.

import type ts from 'typescript';

const COMMENT_OR_SPACE = /\s+|\/\/.*|\/\*[^]*?\*\//y;

/** The lines of the last `/** ... *\/` before a declaration, without their stars. */
function readLines(node: ts.Node): string[] {
  const { text } = node.getSourceFile();
  const pattern = new RegExp(COMMENT_OR_SPACE);
  pattern.lastIndex = node.pos;
  let last = '';
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (match[0].startsWith('/**')) last = match[0];
  }
  return last
    .slice(3, -2)
    .split(/\r?\n/)
    .map((line) => line.replace(/^\s*\*? ?/, '').trimEnd());
}

/** The text before the first tag, then each tag with its text. */
const readSections = (node: ts.Node): string[] =>
  readLines(node)
    .join('\n')
    .replace(/\{@link(?:code|plain)?\s+([^}]*)\}/g, '$1')
    .split(/(?:^|\s)(?=@(?:param|example|default|deprecated|see|returns?)\b)|^(?=@\w)/m);

/** A declaration's doc comment without its tags. */
export function readDocComment(node: ts.Node): string | undefined {
  const [text = ''] = readSections(node);
  return text.startsWith('@') ? undefined : text.trim() || undefined;
}

/** What the `@param` tag of a method's doc comment says of one parameter. */
export function readParamTag(method: ts.Node, name: string): string | undefined {
  for (const section of readSections(method)) {
    const [, tagged, text] =
      /^@param\s+(?:\{.*?\}\s*)?\[?([\w$.]+)\]?[\s-]*([^]*)/.exec(section) ?? [];
    if (tagged === name) return text!.trim() || undefined;
  }
  return undefined;
}
