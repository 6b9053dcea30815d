import type { Path } from '../common/dotted-path.js';
import { CUT_MARKER } from '../common/markers.js';
import type { JsonPart } from '../json/json-part.js';
import { startAsJson } from './cut-text.js';
import { hasElements, smallSize, type LocatedPart } from './main-list.js';

/** A deeper list or object that does not fit is emptied, which limits the work. */
const MAX_DEPTH = 48;
/** What is left of a string that is cut to nothing. */
const SHORTEST_CUT = JSON.stringify(CUT_MARKER).length;

/** A list, object or string that lost its end. */
export interface Cut extends LocatedPart {
  /** How many elements, members or characters were kept. */
  readonly kept: number;
  /** How many characters of JSON were dropped. */
  readonly lost: number;
}

export interface Shortened {
  /** It exceeds `room` only if it is a number, which is never cut. */
  readonly text: string;
  readonly cuts: readonly Cut[];
}

/**
 * Drops whole elements from the ends of lists and maps, and cuts strings only where that is not
 * enough. `paged` is the list or map that is being read page by page. The work depends on `room`,
 * and not on the size of the value.
 */
export function shortenJson(
  root: JsonPart,
  room: number,
  budget: number,
  paged?: JsonPart,
): Shortened {
  const shortener = new Shortener(budget, paged?.start);
  return { text: shortener.fit(root, room, []), cuts: shortener.cuts };
}

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

class Shortener {
  readonly cuts: Cut[] = [];
  private readonly small: number;

  constructor(
    private readonly budget: number,
    private readonly pagedStart: number | undefined,
  ) {
    this.small = smallSize(budget);
  }

  fit(part: JsonPart, room: number, path: Path): string {
    if (part.size <= room || part.kind === 'scalar') return part.text;
    if (part.kind === 'string') {
      // It may fit once it is written without the app's optional escapes.
      if (startAsJson(part.string, room) === part.string) return JSON.stringify(part.string);
      const start = startAsJson(part.string, room - CUT_MARKER.length);
      return this.cut(part, path, start.length, JSON.stringify(start + CUT_MARKER));
    }
    if (path.length >= MAX_DEPTH) return this.cut(part, path, 0, part.wrap([]));
    const keepsFields = !this.hasElements(part) && this.sizeOfFields(part) <= room;
    return keepsFields ? this.fitFields(part, room, path) : this.fitElements(part, room, path);
  }

  private cut(part: JsonPart, path: Path, kept: number, text: string, lost?: number): string {
    this.cuts.push({ part, path, kept, lost: lost ?? part.size - text.length });
    return text;
  }

  private hasElements(part: JsonPart): boolean {
    return part.start === this.pagedStart || hasElements(part, this.budget);
  }

  /** Keeps the whole elements that fit. If none does, it shortens the first, to show something. */
  private fitElements(part: JsonPart, room: number, path: Path): string {
    const items: string[] = [];
    let left = room - 2;
    let end = part.start + 1;
    for (const element of part.children()) {
      const { label } = element;
      left -= label.length;
      const fits = element.size <= left;
      if (!fits && (items.length > 0 || !this.canShorten(element, left, part))) break;
      const key = fits || part.kind === 'list' ? 0 : element.key;
      items.push(label + (fits ? element.text : this.fit(element, left, [...path, key])));
      left -= element.size + 1;
      end = element.end;
    }
    const text = part.wrap(items);
    if (items.length === part.count) return text;
    return this.cut(part, path, items.length, text, part.end - end);
  }

  /**
   * Prefer showing no element to showing one with missing fields, unless paging would then be
   * stuck.
   */
  private canShorten(element: JsonPart, room: number, list: JsonPart): boolean {
    if (element.kind === 'scalar' || room < (element.isContainer ? 2 : SHORTEST_CUT)) return false;
    if (list.start === this.pagedStart || element.kind !== 'object') return true;
    return this.hasElements(element) || this.sizeOfFields(element) <= room;
  }

  /** Keeps every member. The small ones are served first, and the large ones share the rest. */
  private fitFields(part: JsonPart, room: number, path: Path): string {
    const members = [...part.children()];
    let left = room - 1 - sum(members.map(({ label }) => label.length + 1));
    let needs = this.sizesWithWholeStrings(members, left, path.length);
    if (sum(needs) > left) needs = members.map((member) => this.leastSize(member));

    const items: string[] = [];
    const bySize = [...members.keys()].sort((a, b) => members[a]!.size - members[b]!.size);
    let reserved = sum(needs);
    bySize.forEach((at, served) => {
      const member = members[at]!;
      reserved -= needs[at]!;
      const share = Math.min(Math.floor(left / (members.length - served)), left - reserved);
      const key = part.kind === 'list' ? at : member.key;
      const text = this.fit(member, Math.max(share, needs[at]!), [...path, key]);
      items[at] = member.label + text;
      left -= text.length;
    });
    return part.wrap(items);
  }

  private leastSize({ isContainer, kind, size }: JsonPart): number {
    if (isContainer) return 2;
    return kind === 'string' ? Math.min(size, Math.max(this.small, SHORTEST_CUT)) : size;
  }

  /** The smallest size of an object that keeps all its members. */
  private sizeOfFields(part: JsonPart): number {
    const members = [...part.children()];
    return 1 + sum(members.map((member) => member.label.length + 1 + this.leastSize(member)));
  }

  /**
   * The size of each part with its lists cut to one element. It stops once the sum exceeds `room`.
   */
  private sizesWithWholeStrings(parts: Iterable<JsonPart>, room: number, depth: number): number[] {
    const sizes: number[] = [];
    for (const part of parts) {
      let { size } = part;
      if (part.isContainer && size > this.small && depth < MAX_DEPTH) {
        const [first] = part.children();
        const kept = this.hasElements(part) ? [first!] : [...part.children()];
        size = 1 + sum(kept.map(({ label }) => label.length + 1));
        size += sum(this.sizesWithWholeStrings(kept, room - size, depth + 1));
      }
      sizes.push(size);
      if ((room -= size) < 0) break;
    }
    return sizes;
  }
}
