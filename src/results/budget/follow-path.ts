import { describePart, nameOfPath, quoted } from './describe-part.js';
import type { JsonPart, Path } from './json-part.js';
import type { Located } from './main-list.js';
import { SelectionError } from './selection.error.js';

/** The steps of a dotted path. Models also write `$.items[0].id` and `items[].id`. */
export function stepsOf(path: string): string[] {
  const dotted = path.replace(/\[(\d*|\*)\]/g, (_, inside: string) => `.${inside || '*'}`);
  const steps = dotted.trim().replace(/^\$?\.|^\$$/, '');
  return steps === '' ? [] : steps.split('.');
}

/** Of equal keys the last counts, as it does for `JSON.parse`. */
export function childOf(part: JsonPart, key: string | number): JsonPart | undefined {
  const wanted = String(key);
  let found: JsonPart | undefined;
  let position = 0;
  for (const child of part.children()) {
    if (part.kind === 'object') found = child.key === wanted ? child : found;
    else if (String(position++) === wanted) return child;
  }
  return found;
}

export const partAt = (root: JsonPart, path: Path): JsonPart | undefined =>
  path.reduce<JsonPart | undefined>((part, key) => part && childOf(part, key), root);

/** The part that `at` names. */
export function followPath(root: JsonPart, at: string | Path): Located {
  const isDotted = typeof at === 'string';
  const steps = isDotted ? stepsOf(at) : at;
  const path: (string | number)[] = [];
  let part = root;
  for (let done = 0; done < steps.length;) {
    const step = String(steps[done]);
    const plain = childOf(part, step);
    const child = plain ?? (isDotted ? dottedMemberOf(part, steps.slice(done)) : undefined);
    if (!child) {
      throw new SelectionError(
        `"at" leads nowhere: ${nameOfPath(path)} has no ${quoted(step)}. It is ${describePart(part)}.`,
      );
    }
    path.push(part.kind === 'list' ? Number(step) : child.key);
    done += plain ? 1 : child.key.split('.').length;
    part = child;
  }
  return { part, path };
}

/** A member whose own key has dots, such as `@odata.count`. */
function dottedMemberOf(part: JsonPart, steps: Path): JsonPart | undefined {
  if (part.kind !== 'object') return undefined;
  const rest = `${steps.join('.')}.`;
  return [...part.children()].find(({ key }) => rest.startsWith(`${key}.`));
}
