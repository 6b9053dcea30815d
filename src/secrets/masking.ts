import { ANY_KEY, parsePath, type Path } from '../common/dotted-path.js';
import type { McpResultOptions } from '../interfaces/entry-options.interface.js';

/** What one entry's results must not show. */
export class Masking {
  private readonly hidden: readonly Path[];
  private readonly revealed: readonly Path[];

  /** `redactsSecrets` is false for a standalone handler, and under `reveal: true`. */
  constructor(
    private readonly hide: readonly string[],
    reveal: readonly string[],
    readonly redactsSecrets: boolean,
  ) {
    this.hidden = hide.flatMap(spellingsOfPath);
    this.revealed = reveal.flatMap(spellingsOfPath);
  }

  get hidesKeys(): boolean {
    return this.hidden.length > 0;
  }

  /** The same `hide`, for a body whose secrets are redacted by other rules. */
  onlyHiding(): Masking {
    return new Masking(this.hide, [], false);
  }

  /** `keys` lead from the root to a value. Positions in lists are not among them. */
  hides(keys: readonly string[]): boolean {
    return this.hidden.some((path) => endsWith(keys, path));
  }

  reveals(keys: readonly string[]): boolean {
    return this.revealed.some((path) => endsWith(keys, path));
  }
}

/** `items[].note` passes through a list, `users.*.note` through a map, and a key may hold a dot. */
function spellingsOfPath(text: string): Path[] {
  const keys = parsePath(text);
  return [[text], keys, keys.filter((key) => key !== ANY_KEY)].filter(({ length }) => length > 0);
}

/** A path may start at any depth, so that it also holds inside an envelope such as `{ data }`. */
function endsWith(keys: readonly string[], path: Path): boolean {
  const start = keys.length - path.length;
  return start >= 0 && path.every((key, at) => key === ANY_KEY || key === keys[start + at]);
}

/** The module's `hide` and `reveal` and the entry's own add up. */
export function createMasking(
  module: McpResultOptions,
  own: McpResultOptions,
  isRoute: boolean,
): Masking {
  const reveals = [module.reveal, own.reveal];
  return new Masking(
    [...(module.hide ?? []), ...(own.hide ?? [])],
    reveals.flatMap((one) => (typeof one === 'object' ? one : [])),
    isRoute && !reveals.includes(true),
  );
}
