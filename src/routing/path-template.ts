/** A variable of a route's path. */
export interface PathParameter {
  readonly name: string;
  readonly optional: boolean;
  /** Whether it can span several segments. */
  readonly wildcard: boolean;
}

interface Variable {
  readonly name: string;
  readonly wildcard: boolean;
  /** Fastify's `:id(^\\d+)`. */
  readonly pattern?: string;
}
type Token = string | Variable;
/** An array is an optional group. */
type Tree = (Token | Tree)[];

// Matches one token of any adapter's path syntax: Express 5's `{/:id}` and `*rest`; Express 4's
// `.:ext?` and `:rest(*)`; Fastify's `::` and `(.*)`; and `/:id?`, `:id(regex)` and `*`, which
// Express 4 and Fastify share.
const SYNTAX =
  /\\(.)|(::)|([{}])|([/.]?):(?:"([^"]+)"|([\p{ID_Continue}$]+))(?:\(((?:[^()]|\([^()]*\))*)\))?(\?)?|(\*|\(\.\*\))([\p{ID_Continue}$]*)|([^\\{}:*(/.]+|.)/gu;

function parse(path: string): Tree {
  const open: Tree[] = [[]];
  // Not `matchAll`, which would copy this large pattern for each route.
  for (let match; (match = SYNTAX.exec(path));) {
    const [, escaped, colon, brace, lead, quoted, plain, pattern, optional, star, starName, text] =
      match;
    const tree = open.at(-1)!;
    const name = quoted ?? plain;
    if (brace === '{') open.push(tree[tree.push([]) - 1] as Tree);
    else if (brace) open.length = Math.max(1, open.length - 1);
    else if (name) {
      const variable =
        pattern === '*' ? { name, wildcard: true } : { name, wildcard: false, pattern };
      const tokens = lead ? [lead, variable] : [variable];
      tree.push(...(optional ? [tokens] : tokens));
    } else if (!star) tree.push(colon ? ':' : (escaped ?? text!));
    else if (starName) tree.push({ name: starName, wildcard: true });
    // An unnamed wildcard, under the name that Nest gives it. A final one may be empty.
    else if (match.index + star.length < path.length) {
      tree.push({ name: `path${match.index - 1}`, wildcard: true });
    } else tree.push([{ name: 'path', wildcard: true }]);
  }
  return open[0]!;
}

/** Every way to write the path, with and without each optional group. */
function expand(tree: Tree): Token[][] {
  return tree.reduce<Token[][]>(
    (heads, node) =>
      heads.flatMap((head) =>
        Array.isArray(node)
          ? [...expand(node).map((tail) => [...head, ...tail]), head]
          : [[...head, node]],
      ),
    [[]],
  );
}

const isVariable = (node: Token | Tree): node is Variable =>
  typeof node === 'object' && !Array.isArray(node);

function collectParameters(tree: Tree, optional: boolean): PathParameter[] {
  const parameters: PathParameter[] = [];
  for (const node of tree) {
    if (Array.isArray(node)) parameters.push(...collectParameters(node, true));
    else if (isVariable(node))
      parameters.push({ name: node.name, wildcard: node.wildcard, optional });
  }
  return parameters;
}

/** One variant of a path, as segments. `/a{/:b}` has two: `/a/:b` and `/a`. */
export type PathShape = readonly (readonly Token[])[];

function splitSegments(tokens: readonly Token[]): PathShape {
  const segments: Token[][] = [];
  for (const token of tokens) {
    if (token === '/') segments.push([]);
    else segments.at(-1)?.push(token);
  }
  return segments;
}

/** Whether an Express 4 path uses regular expression syntax beyond parameters and `*`. */
export const hasOperators = (path: string): boolean =>
  /[?+|()[\]{}^]|::|:\*|\*\w/.test(path.replace(/\\./g, '_').replace(/:\w+(\([^()]*\))?\??/g, ':'));

/** A route's path, in the syntax of any adapter. */
export class PathTemplate {
  readonly parameters: readonly PathParameter[];
  private readonly tree: Tree;

  constructor(source: string) {
    this.tree = parse(source);
    this.parameters = collectParameters(this.tree, false);
  }

  get shapes(): PathShape[] {
    return expand(this.tree).map(splitSegments);
  }

  /** The path with these values, percent-encoded. A group with no value for it is left out. */
  fill(values: Readonly<Record<string, string>>): string {
    const write = (node: Token | Tree): string => {
      if (typeof node === 'string') return node;
      if (isVariable(node)) {
        const value = values[node.name]!;
        return node.wildcard
          ? value.split('/').map(encodeURIComponent).join('/')
          : encodeURIComponent(value);
      }
      const given = collectParameters(node, false).some(({ name }) => Object.hasOwn(values, name));
      const complete = node.filter(isVariable).every(({ name }) => Object.hasOwn(values, name));
      return given && complete ? node.map(write).join('') : '';
    };
    return this.tree.map(write).join('') || '/';
  }

  /** Writes the path for a default tool name, with each parameter as `parameter` formats it. */
  describe(parameter: (name: string) => string): string {
    const words = (node: Token | Tree): string => {
      if (typeof node === 'string') return node;
      return isVariable(node) ? parameter(node.name) : node.map(words).join('');
    };
    return words(this.tree);
  }
}
