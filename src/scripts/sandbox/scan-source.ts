// Finds, in a script's text, how it uses the keys of rows. JavaScript cannot intercept `+`, or a
// read from a plain copy of a row, so these cannot be watched while it runs. The patterns miss some
// spellings, and lead only to notices.

const STRINGS_AND_COMMENTS =
  /'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`|\/\/.*|\/\*[^]*?\*\//g;
/** `total += row.due`, or `total + (row.due ?? 0)`. Not `+row.due` or `total + row.due * 2`, which convert it. */
const ADDED =
  /[\w$)\]](?<!\breturn)\s*\+=?[\s(]*(?:[\w$]+(?:\[\w+\])?\??\.)+([\w$]+)\b(?!\s*(?:[-*/%([]|\??\.|\?[^?]|[<>=!]|\+\s*'))/g;
/** `a.due > b.due`. Against a number, a text is converted. */
const COMPARED = /\.([\w$]+)\s*[<>]=?\s*(?:[\w$]+(?:\[\w+\])?\??\.)+\1\b(?!\s*[-*/%.([])/g;
const COPIES_OBJECTS = /\{[^{}[\]()]*\.\.\.|\bObject\.assign\(|\bstructuredClone\(/;
/** `row.due`. Not a method's call, a member of a class such as `Math`, or a pattern's `\.com`. */
const READ = /(?<!\b[A-Z]\w*|[.\\])\.([A-Za-z_$][\w$]*)\b(?!\s*\()/g;
/** Any name that is not after a dot, and any that is assigned to. */
const DEFINED = /(?<![\w$]|[^.]\.)[\w$]+|(?<=\.)[\w$]+(?=\s*(?:\?\?|\|\|)?=[^=])/g;
/** The properties of lists, maps, iterators, matches, errors and settled promises. */
const BUILT_IN =
  /^(?:length|size|value|done|index|input|groups|name|message|stack|status|code|details|headers|reason)$/;

export interface KeyUses {
  /** Keys whose values the script adds with `+`, or compares with each other. */
  readonly usedAsNumbers: Set<string>;
  /** In a script that copies objects: the keys that it reads, and does not define itself. */
  readonly readFromCopies: Set<string>;
}

export function scanSource(source: string): KeyUses {
  // Of a template, only its `${...}` parts are code.
  const code = source.replace(STRINGS_AND_COMMENTS, (text) =>
    text.startsWith('`') ? `''${text.match(/\$\{[^}]*\}/g)?.join('') ?? ''}` : "''",
  );
  const listKeys = (pattern: RegExp): string[] =>
    [...code.matchAll(pattern)].map(([, key]) => key!);
  const read = COPIES_OBJECTS.test(code) ? listKeys(READ) : [];
  const defined = new Set(read.length > 0 ? source.match(DEFINED) : []);
  return {
    usedAsNumbers: new Set([...listKeys(ADDED), ...listKeys(COMPARED)]),
    readFromCopies: new Set(read.filter((key) => !defined.has(key) && !BUILT_IN.test(key))),
  };
}
