const MAX_SHAPES = 200;
const MAX_KEYS = 40;
const MAX_MISSING = 5;
/** The engine itself asks every object for these. */
const ASKED_BY_ENGINE = new Set(['then', 'toJSON']);

/** The objects at one place in one tool's results, such as its rows, or their `customer`. */
class Shape {
  readonly keys = new Set<string>();
  readonly missing = new Set<string>();
  readonly inner = new Map<string, Shape>();
  /** The prototype of those objects. Only a read of a key that an object lacks gets this far. */
  readonly trap: object = new Proxy({} as Record<string | symbol, unknown>, {
    get: (target, key) => {
      if (
        typeof key === 'string' &&
        !(key in target) &&
        !ASKED_BY_ENGINE.has(key) &&
        !this.keys.has(key)
      )
        if (this.missing.size < MAX_KEYS) this.missing.add(key);
      return target[key];
    },
  });

  constructor(readonly place: string) {}
}

/** Notices when a script reads a key that no row has. A misspelt key is otherwise just `undefined`, and filters out every row. */
export class KeyWatch {
  private readonly shapes: Shape[] = [];
  private readonly byTool = new Map<string, Shape>();

  watch(result: unknown, tool: string): void {
    this.visit(result, this.findShape(this.byTool, tool, tool));
  }

  describeMissing(): string[] {
    return this.shapes
      .flatMap(({ place, keys, missing }) => {
        const absent = [...missing].filter((key) => !keys.has(key)).slice(0, MAX_MISSING);
        if (absent.length === 0) return [];
        const known = [...keys].slice(0, MAX_KEYS).join(', ') + (keys.size > MAX_KEYS ? ', …' : '');
        const read = absent.map((key) => JSON.stringify(key)).join(', ');
        return [
          `The script read ${read}, which no row of ${place} has. The keys there are: ${known || 'none'}.`,
        ];
      })
      .slice(0, MAX_MISSING);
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
