/** A part of a parameter's type that could not be read. */
interface Gap {
  /** Such as `address.city`; empty for the parameter itself. */
  readonly path: string;
  readonly reason: string;
}

/** The gaps of one parameter or one object type, and the object types that it uses. */
export class Gaps {
  private readonly own: Gap[] = [];
  private readonly nested: { path: string; gaps: Gaps }[] = [];

  add(path: string, reason: string): void {
    this.own.push({ path, reason });
  }

  /** Makes the gaps of the object type at `path` count here too, even those that are found later. */
  include(path: string, gaps: Gaps): void {
    this.nested.push({ path, gaps });
  }

  /** One sentence for each reason, with the first field that it applies to. */
  explain(): string[] {
    const all = this.collect();
    return [...new Set(all.map(({ reason }) => reason))].map((reason) => {
      const [first, ...others] = new Set(
        all.filter((gap) => gap.reason === reason).map(({ path }) => path),
      );
      const more = others.length > 0 ? ` and ${others.length} more` : '';
      return first ? `"${first}"${more}: ${reason}` : reason;
    });
  }

  /** The least deeply nested come first. */
  private collect(): Gap[] {
    const prefixes = new Map<Gaps, string>([[this, '']]);
    const all: Gap[] = [];
    // The loop also visits the entries that it adds.
    for (const [{ own, nested }, prefix] of prefixes) {
      const toFullPath = (path: string): string => [prefix, path].filter(Boolean).join('.');
      all.push(...own.map(({ path, reason }) => ({ path: toFullPath(path), reason })));
      for (const { path, gaps } of nested) {
        if (!prefixes.has(gaps)) prefixes.set(gaps, toFullPath(path));
      }
    }
    return all;
  }
}
