const MAX_SHAPES = 200;
const MAX_KEYS = 40;
const MAX_MISSING = 5;
/** The engine itself asks every object for these. */
const ASKED_BY_ENGINE = new Set(['then', 'toJSON']);

/** What a script reads of a result that it takes for an envelope around the rows. */
const ENVELOPE_KEYS = ['items', 'data', 'rows', 'results', 'result', 'total', 'count'];

/** What an assignment does where no trap or setter is in its way. */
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
  /** One of the objects was made a text, such as to be a key, and so became "[object Object]". */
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

/** Notices when a script reads a key that no row has. A misspelt key is otherwise just `undefined`, and filters out every row. */
export class KeyWatch {
  private readonly shapes: Shape[] = [];
  private readonly byTool = new Map<string, Shape>();
  private readonly misreadLists = new Map<string, string>();

  watch(result: unknown, tool: string): void {
    if (Array.isArray(result)) this.watchList(result, tool);
    this.visit(result, this.findShape(this.byTool, tool, tool));
  }

  describeMistakes(): string[] {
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
      .concat(aboutLists)
      .slice(0, MAX_MISSING);
  }

  /** A trap as its prototype would make a list slow, so only a few keys are watched. */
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
      if (typeof inner === 'object' && inner !== null)
        this.visit(
          inner,
          shape.inner.get(key) ?? this.findShape(shape.inner, key, `${shape.place}.${key}`),
        );
    }
    Object.setPrototypeOf(value, shape.trap);
  }

  private findShape(known: Map<string, Shape>, key: string, place: string): Shape | undefined {
    if (!known.has(key) && this.shapes.length < MAX_SHAPES) {
      known.set(key, new Shape(place));
      this.shapes.push(known.get(key)!);
    }
    return known.get(key);
  }
}
