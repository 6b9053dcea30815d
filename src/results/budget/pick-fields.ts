import { describePart, keysOf, listNames, nameOfPath, quoted } from './describe-part.js';
import { childOf, stepsOf } from './follow-path.js';
import { readJson, type JsonPart, type Path } from './json-part.js';
import type { Located } from './main-list.js';

/** Lists within lists that go deeper are kept as they are. */
const MAX_DEPTH = 200;
const MAX_EXPLAINED = 3;

/** One of `fields`, of which `done` steps have been taken. */
interface Walk {
  readonly field: Field;
  readonly done: number;
}

interface Field {
  readonly written: string;
  readonly steps: readonly string[];
  /** Whether it found a value, or an empty list that might have held one. */
  isMatched: boolean;
}

const startWalks = (fields: readonly string[]): Walk[] =>
  fields.map((written) => ({
    field: { written, steps: stepsOf(written), isMatched: false },
    done: 0,
  }));

const isAtEnd = ({ field, done }: Walk): boolean => done === field.steps.length;

/** The walks that go on into a member, or with no key into a list's element. `*` is any of them. */
function stepInto(walks: readonly Walk[], key: string | undefined): Walk[] {
  const pieces = key?.includes('.') ? key.split('.') : [key];
  const inner: Walk[] = [];
  for (const walk of walks) {
    const { field, done } = walk;
    if (field.steps[done] === '*') inner.push({ field, done: done + 1 });
    else if (key === undefined) inner.push(walk);
    else if (pieces.every((piece, at) => field.steps[done + at] === piece))
      inner.push({ field, done: done + pieces.length });
  }
  return inner;
}

/** Keeps these paths, and every element of the lists that they pass through. */
export function pickFields(
  root: JsonPart,
  fields: readonly string[],
): { part: JsonPart; unmatched: string[] } {
  const walks = startWalks(fields);
  const text = pick(root, walks, 0);
  const unmatched = walks.filter(({ field }) => !field.isMatched).map(({ field }) => field.written);
  // Rather than a thousand empty objects.
  const isEmpty = root.isContainer && unmatched.length === fields.length;
  return { part: readJson(isEmpty ? root.wrap([]) : text), unmatched };
}

function pick(part: JsonPart, walks: readonly Walk[], depth: number): string {
  let isWhole = depth > MAX_DEPTH || !part.isContainer;
  for (const walk of walks) {
    if (isAtEnd(walk) || (part.kind === 'list' && part.count === 0)) walk.field.isMatched = true;
    isWhole ||= isAtEnd(walk);
  }
  // Beside `owner`, `owner.name` is still followed, to learn whether it matches.
  const open = isWhole ? walks.filter(({ field }) => !field.isMatched) : walks;
  if (open.length === 0 || depth > MAX_DEPTH) return part.text;

  const items: string[] = [];
  const forElements = part.kind === 'list' ? stepInto(open, undefined) : undefined;
  for (const child of part.children()) {
    const inner = forElements ?? stepInto(open, child.key);
    // `owner: null` answers a question about `owner.name`, but `owner: "Ada"` does not.
    const isKept = forElements || child.isContainer || child.text === 'null' || inner.some(isAtEnd);
    if (inner.length > 0 && isKept) items.push(child.label + pick(child, inner, depth + 1));
  }
  return isWhole ? part.text : part.wrap(items);
}

/** The same selection, for a call whose `at` goes down this path. `undefined` keeps everything. */
export function fieldsBelow(fields: readonly string[], path: Path): string[] | undefined {
  let walks = startWalks(fields);
  for (const key of path) {
    if (walks.some(isAtEnd)) break;
    walks = stepInto(walks, typeof key === 'string' ? key : undefined);
  }
  if (walks.some(isAtEnd)) return undefined;
  return walks.map(({ field, done }) => `$.${field.steps.slice(done).join('.')}`).map(plainly);
}

/** The leading `$.` is needed only where the first key would be misread without it. */
const plainly = (path: string): string => (/^\$\.\w/.test(path) ? path.slice(2) : path);

/** Names the paths that matched nothing, and says what is where they went astray. */
export function explainUnmatched(
  unmatched: readonly string[],
  root: JsonPart,
  list: Located,
): string {
  const places = new Set(unmatched.slice(0, MAX_EXPLAINED).map((one) => lastPlaceOf(one, root)));
  const inList = list.part.kind === 'list' ? [] : ['*'];
  const meant = keysOf(list.part.children()).find((key) => unmatched.includes(key));
  const hint = meant && `Paths start at the root: ${[...list.path, ...inList, meant].join('.')}.`;
  const named = `No field matches ${listNames(unmatched.map(quoted))}.`;
  return [named, ...(hint ? [hint] : []), ...places].join(' ');
}

function lastPlaceOf(field: string, root: JsonPart): string {
  const path: string[] = [];
  let part = root;
  for (const step of stepsOf(field).filter((one) => one !== '*')) {
    const [first] = part.children();
    const child = childOf(part.kind === 'list' && first?.kind === 'object' ? first : part, step);
    if (!child) break;
    path.push(step);
    part = child;
  }
  return `${path.length > 0 ? nameOfPath(path) : 'The result'} is ${describePart(part)}.`;
}
