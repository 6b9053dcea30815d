import type { Grant } from '../authorization/grant.js';
import type { Tool } from '../catalog/catalog.interface.js';

/** A catalog's tools, serialised once. */
export class ToolList {
  /** Each listing, with a comma before it. */
  private readonly bytes: Buffer;
  private readonly offsets = [0];

  constructor(private readonly tools: readonly Tool[]) {
    const listings = tools.map(({ listing }) => `,${JSON.stringify(listing)}`);
    for (const text of listings) this.offsets.push(this.offsets.at(-1)! + Buffer.byteLength(text));
    this.bytes = Buffer.from(listings.join(''));
  }

  /**
   * The JSON of the tools that this caller may see, as one slice for each run of adjacent tools.
   */
  slicesFor(grant: Grant): Buffer[] {
    const { tools, bytes, offsets } = this;
    if (grant.isUnrestricted && tools.length > 0) return [bytes.subarray(1)];
    const slices: Buffer[] = [];
    for (let first = 0, end = 0; first < tools.length; first = ++end) {
      while (end < tools.length && grant.allows(tools[end]!)) end++;
      const comma = slices.length === 0 ? 1 : 0;
      if (end > first) slices.push(bytes.subarray(offsets[first]! + comma, offsets[end]));
    }
    return slices;
  }
}
