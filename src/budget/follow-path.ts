import { parsePath, type Path } from '../common/dotted-path.js';
import { Failure } from '../common/failure.js';
import type { JsonPart } from '../json/json-part.js';
import { describePart, describePath, quoteShort } from './describe-part.js';
import type { LocatedPart } from './main-list.js';

/** The failure for a selection that the result cannot satisfy. Its message says what is there. */
export const badSelection = (message: string): Failure =>
  Failure.of(400, 'invalid_arguments', message);

/** The part that `at` names. */
export function followPath(root: JsonPart, at: string | Path): LocatedPart {
  const isDotted = typeof at === 'string';
  const steps = isDotted ? parsePath(at.trim()) : at;
  const path: (string | number)[] = [];
  let part = root;
  for (let done = 0; done < steps.length;) {
    const step = String(steps[done]);
    const plain = part.child(step);
    const child = plain ?? (isDotted ? findDottedMember(part, steps.slice(done)) : undefined);
    if (!child) {
      throw badSelection(
        `"at" leads nowhere: ${describePath(path)} has no ${quoteShort(step)}. It is ${describePart(part)}.`,
      );
    }
    path.push(part.kind === 'list' ? Number(step) : child.key);
    done += plain ? 1 : parsePath(child.key).length;
    part = child;
  }
  return { part, path };
}

/** A member whose own key looks like a path, such as `@odata.count`. */
function findDottedMember(part: JsonPart, steps: Path): JsonPart | undefined {
  if (part.kind !== 'object') return undefined;
  return [...part.children()].find(({ key }) => {
    const own = parsePath(key);
    return own.length > 0 && own.every((step, index) => step === steps[index]);
  });
}
