import { parsePath, type Path } from '../common/dotted-path.js';
import { readJson, type JsonPart } from '../json/json-part.js';

/** Lists within lists that go deeper are kept as they are. */
const MAX_DEPTH = 200;

/** The progress of one path in `fields`: `done` of its steps have been matched. */
interface Walk {
  readonly field: Field;
  readonly done: number;
}

interface Field {
  readonly written: string;
  readonly steps: readonly string[];
  isFound: boolean;
  /** How many steps were matched at the deepest object, and at the deepest empty list. -1 for none. */
  stepsToObject: number;
  stepsToEmptyList: number;
}

const startWalks = (fields: readonly string[]): Walk[] =>
  fields.map((written) => ({
    field: {
      written,
      steps: parsePath(written.trim()),
      isFound: false,
      stepsToObject: -1,
      stepsToEmptyList: -1,
    },
    done: 0,
  }));

const isAtEnd = ({ field, done }: Walk): boolean => done === field.steps.length;

/**
 * `items.id` finds nothing in `{ items: [] }`, but is not wrong. So a path that stopped at an empty
 * list counts as matched, unless it also reached an object that lacks the field.
 */
const isUnmatched = ({ field }: Walk): boolean =>
  !field.isFound && field.stepsToEmptyList <= field.stepsToObject;

function record({ field, done }: Walk, { kind, count }: JsonPart): void {
  if (done === field.steps.length) field.isFound = true;
  else if (kind === 'object') field.stepsToObject = Math.max(field.stepsToObject, done);
  else if (kind === 'list' && count === 0)
    field.stepsToEmptyList = Math.max(field.stepsToEmptyList, done);
}

/** Advances the walks into a member, or with no key into a list's element. `*` matches any. */
function stepInto(walks: readonly Walk[], key: string | undefined): Walk[] {
  const pieces = key && /[^.[\]][.[]|[.[][^.[\]]/.test(key) ? parsePath(key) : [key];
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
  const unmatched = walks.filter(isUnmatched).map(({ field }) => field.written);
  // If nothing matched, return one empty value and not a thousand empty objects.
  const isEmpty = root.isContainer && unmatched.length === fields.length;
  return { part: readJson(isEmpty ? root.wrap([]) : text), unmatched };
}

function pick(part: JsonPart, walks: readonly Walk[], depth: number): string {
  let isWhole = depth > MAX_DEPTH || !part.isContainer;
  for (const walk of walks) {
    record(walk, part);
    isWhole ||= isAtEnd(walk);
  }
  // Even if `owner` is kept whole, follow `owner.name` to learn whether it matches.
  const open = isWhole ? walks.filter(({ field }) => !field.isFound) : walks;
  if (open.length === 0 || depth > MAX_DEPTH) return part.text;

  const items: string[] = [];
  const forElements = part.kind === 'list' ? stepInto(open, undefined) : undefined;
  for (const child of part.children()) {
    const inner = forElements ?? stepInto(open, child.key);
    // For `owner.name`, keep `owner: null`, which answers it, but not `owner: "Ada"`.
    const isKept = forElements || child.isContainer || child.text === 'null' || inner.some(isAtEnd);
    if (inner.length > 0 && isKept) items.push(child.label + pick(child, inner, depth + 1));
  }
  return isWhole ? part.text : part.wrap(items);
}

/**
 * Rewrites `fields` to be relative to `path`, for a call with that `at`. `undefined` keeps
 * everything.
 */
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
