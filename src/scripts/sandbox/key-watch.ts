import type { KeyUses } from './scan-source.js';

const MAX_SHAPES = 200;
const MAX_KEYS = 40;
const MAX_MISSING = 5;
const NUMBER_AS_TEXT = /^-?\d+(?:\.\d+)?$/;
/** `await` and `JSON.stringify` look for these on every object. */
const ASKED_BY_ENGINE = new Set(['then', 'toJSON']);

/** What a script reads from a list that it mistakes for an envelope around the rows. */
const ENVELOPE_KEYS = ['items', 'data', 'rows', 'results', 'result', 'total', 'count'];

/** A plain assignment, which bypasses our own traps and setters. */
function addKey(holder: object, key: PropertyKey, value: unknown): true {
  const plain = { value, writable: true, enumerable: true, configurable: true };
  Object.defineProperty(holder, key, plain);
  return true;
}

/** The objects at one place in one tool's results, such as its rows, or their `customer`. */
class Shape {
  readonly keys = new Set<string>();
  readonly missing = new Set<string>();
  readonly inner = new Map<string, Shape>();
  /** One of the objects was converted to a string, for example as a key, and so became "[object Object]". */
  wasUsedAsText = false;
  /** The prototype of those objects. A read or a write gets this far only if the object lacks the key. */
  readonly trap: object = new Proxy({} as Record<string | symbol, unknown>, {
    get: (target, key) => {
      if (key === Symbol.toPrimitive) this.wasUsedAsText = true;
      const isData = typeof key === 'string' && !(key in target) && !ASKED_BY_ENGINE.has(key);
      if (isData && !this.keys.has(key) && this.missing.size < MAX_KEYS) this.missing.add(key);
      return target[key];
    },
    // A key that the script adds itself is not misspelt.
    set: (_target, key, value, row: object) => {
      if (typeof key === 'string') this.keys.add(key);
      return addKey(row, key, value);
    },
  });

  constructor(readonly place: string) {}
}

/**
 * Finds mistakes in how a script uses the keys of its results. A misspelt key is otherwise just
 * `undefined`, and filters out every row.
 */
export class KeyWatch {
  private readonly shapes: Shape[] = [];
  private readonly byTool = new Map<string, Shape>();
  /** By tool, the envelope key that the script read from its list. */
  private readonly misreadLists = new Map<string, string>();
  /** A notice for each key that the script uses as a number, but whose values are strings. */
  private readonly numbersAsText = new Map<string, string>();

  constructor(private readonly uses: KeyUses) {}

  watch(result: unknown, tool: string): void {
    if (Array.isArray(result)) this.watchList(result, tool);
    this.visit(result, this.findShape(this.byTool, tool, tool));
  }

  describeMistakes(): string[] {
    this.addKeysMissingFromCopies();
    const aboutLists = [...this.misreadLists].map(
      ([tool, key]) => `The script read "${key}" of what ${tool} gave, which is the list itself.`,
    );
    return this.shapes
      .flatMap(({ place, keys, missing, wasUsedAsText }) => {
        const absent = [...missing].filter((key) => !keys.has(key)).slice(0, MAX_MISSING);
        const known = [...keys].slice(0, MAX_KEYS).join(', ') + (keys.size > MAX_KEYS ? ', …' : '');
        const read = absent.map((key) => JSON.stringify(key)).join(', ');
        const mistakes = [
          read && `The script read ${read}, which no row of ${place} has.`,
          wasUsedAsText &&
            `The script used an object of ${place} as a text or a number, which gives "[object Object]" or NaN.`,
        ].filter(Boolean);
        if (mistakes.length === 0) return [];
        return `${mistakes.join(' ')} The keys there are: ${known || 'none'}.`;
      })
      .concat(aboutLists, [...this.numbersAsText.values()])
      .slice(0, MAX_MISSING);
  }

  /** A copy has no trap, so we do not know which tool's rows the script meant. */
  private addKeysMissingFromCopies(): void {
    for (const key of this.uses.readFromCopies) {
      if (this.shapes.some(({ keys, missing }) => keys.has(key) || missing.has(key))) continue;
      for (const { keys, missing } of this.byTool.values()) if (keys.size > 0) missing.add(key);
    }
  }

  /** A Proxy as its prototype would make a list slow, so only a few keys are watched. */
  private watchList(list: unknown[], tool: string): void {
    for (const key of ENVELOPE_KEYS)
      Object.defineProperty(list, key, {
        configurable: true,
        get: () => void this.misreadLists.set(tool, key),
        set(value: unknown) {
          addKey(list, key, value);
        },
      });
  }

  private visit(value: unknown, shape: Shape | undefined): void {
    if (!shape || typeof value !== 'object' || value === null) return;
    if (Array.isArray(value)) {
      for (const element of value) this.visit(element, shape);
      return;
    }
    for (const key of Object.keys(value)) {
      shape.keys.add(key);
      const inner = (value as Record<string, unknown>)[key];
      if (typeof inner === 'string') this.visitString(inner, key, shape);
      else if (typeof inner === 'object' && inner !== null)
        this.visit(
          inner,
          shape.inner.get(key) ?? this.findShape(shape.inner, key, `${shape.place}.${key}`),
        );
    }
    Object.setPrototypeOf(value, shape.trap);
  }

  private visitString(text: string, key: string, { place }: Shape): void {
    const { usedAsNumbers, readFromCopies } = this.uses;
    // A value may become a key, as in `byStatus.open`.
    if (readFromCopies.size > 0) readFromCopies.delete(text);
    if (!usedAsNumbers.has(key) || !NUMBER_AS_TEXT.test(text)) return;
    usedAsNumbers.delete(key);
    this.numbersAsText.set(
      key,
      `The result may be wrong: "${key}" of ${place} is a text, such as "${text.slice(0, 40)}", which + joins and < compares as text. Use sum() or Number().`,
    );
  }

  private findShape(known: Map<string, Shape>, key: string, place: string): Shape | undefined {
    if (!known.has(key) && this.shapes.length < MAX_SHAPES) {
      known.set(key, new Shape(place));
      this.shapes.push(known.get(key)!);
    }
    return known.get(key);
  }
}
