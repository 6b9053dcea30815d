import type { Tool } from '../../catalog/catalog.interface.js';
import type { ToolSuccess } from '../../results/tool-success.js';

const MAX_NAMES = 40;
/** Long names would otherwise cost more than the hits do. The last names are seldom the right one. */
const MAX_NOTICE_LENGTH = 900;

interface Answer {
  readonly hits: readonly Tool[];
  /** Only ever given by name. */
  readonly related: readonly Tool[];
  /** The most hits to give in full, and the most characters for them. */
  readonly count: number;
  readonly length: number;
  /** The most characters for the whole answer. */
  readonly budget: number;
  readonly advice?: string;
}

const describeHit = ({ info, listing }: Tool) => ({
  name: info.name,
  description: listing.description ?? info.title ?? '',
  inputSchema: info.inputSchema,
  readOnlyHint: info.readOnlyHint,
});

const listNames = (names: readonly string[]): string =>
  `More tools: ${names.join(', ')}. Search for a name to get its schema.`;

/** The first hits in full, and a notice with the names of the tools after them. */
export function writeAnswer(answer: Answer): ToolSuccess {
  const { hits, related, count, length, budget, advice } = answer;
  const names = [...hits, ...related].map(({ info }) => info.name);
  /** The notice must have room for one name, or the answer would look complete. */
  const roomAfter = (given: number): number =>
    given < names.length ? listNames([names[given]!]).length : 0;

  // The best hit is given whatever its size: a tool cannot be called from part of its schema.
  const full: object[] = [];
  let used = '['.length;
  for (const hit of hits.slice(0, count).map(describeHit)) {
    const total = used + JSON.stringify(hit).length + ','.length;
    if (full.length > 0 && total > Math.min(length, budget - roomAfter(full.length + 1))) break;
    full.push(hit);
    used = total;
  }

  const more = names.slice(full.length, full.length + MAX_NAMES);
  const room = Math.min(MAX_NOTICE_LENGTH, budget - used - (advice?.length ?? 0));
  while (more.length > 1 && listNames(more).length > room) more.pop();
  const notices = [...(advice ? [advice] : []), ...(more.length > 0 ? [listNames(more)] : [])];
  return { json: { kind: 'json', text: JSON.stringify(full), value: full }, blocks: [], notices };
}
