import { ANY_KEY, parsePath, type Path } from '../common/dotted-path.js';
import type { McpResultOptions } from '../interfaces/entry-options.interface.js';

/** The rules for what the results of one tool, resource or prompt must not show. */
export class Masking {
  private readonly hidden: readonly Path[];
  private readonly revealed: readonly Path[];

  /** `redactsSecrets` is false for a standalone handler, and under `reveal: true`. */
  constructor(
    private readonly hide: readonly string[],
    reveal: readonly string[],
    readonly redactsSecrets: boolean,
  ) {
    this.hidden = hide.flatMap(listPathReadings);
    this.revealed = reveal.flatMap(listPathReadings);
  }

  get hidesKeys(): boolean {
    return this.hidden.length > 0;
  }

  get revealsKeys(): boolean {
    return this.revealed.length > 0;
  }

  /** A copy that only hides keys, for a body whose secrets are redacted by other rules. */
  onlyHiding(): Masking {
    return new Masking(this.hide, [], false);
  }

  /** `keys` is the path from the root to a value, without array indexes. */
  hides(keys: readonly string[]): boolean {
    return this.hidden.some((path) => endsWith(keys, path));
  }

  /** Whether `hides` is true of any path that ends in this key. */
  mayHide(key: string): boolean {
    return this.hidden.some((path) => path.at(-1) === key || path.at(-1) === ANY_KEY);
  }

  reveals(keys: readonly string[]): boolean {
    return this.revealed.some((path) => endsWith(keys, path));
  }
}

/**
 * The ways to read a path: as one key with a dot in it, with `*` as any key of a map, and with `*`
 * or `[]` as a list, which adds no key.
 */
function listPathReadings(text: string): Path[] {
  const keys = parsePath(text);
  return [[text], keys, keys.filter((key) => key !== ANY_KEY)].filter(({ length }) => length > 0);
}

/** A path may start at any depth, so that it also matches inside a wrapper such as `{ data }`. */
function endsWith(keys: readonly string[], path: Path): boolean {
  const start = keys.length - path.length;
  return start >= 0 && path.every((key, at) => key === ANY_KEY || key === keys[start + at]);
}

/** Combines the module's `hide` and `reveal` with the entry's own. */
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
