import { READ_TOOL } from '../catalog/built-in-names.js';
import type { ReadCall, Selection } from '../results/selection.interface.js';
import { counted } from './describe-part.js';

/** How the agent can get the part that is left out. */
export type Continuation =
  /** A read-only tool's call, which can be made again with another selection. */
  | { readonly call: Pick<ReadCall, 'name' | 'arguments' | 'all'> }
  /** For any other tool: a sentence that the notice must end with. It may be empty. */
  | { readonly ending: string };

/** A summary of what was cut from one result. */
export interface CutSummary {
  /** Clauses such as "items shows 40 of 1000 elements", for the cuts that matter most. */
  readonly cuts: readonly string[];
  /** The number of cuts, including those not in `cuts`. */
  readonly cutCount?: number;
  /** A warning about continuing in another way, such as with the route's own cursor. */
  readonly warning?: string | undefined;
  /** Names the elements' fields. */
  readonly fields?: string | undefined;
  /** How to ask for less. */
  readonly advice?: string | undefined;
  /** The selection that reads on from the cut. */
  readonly more: Selection | undefined;
}

/**
 * The first word of every such notice, by which `checkHttpParity` recognises a shortened result.
 */
export const SHORTENED = 'Shortened';
export const MAX_TOLD_CUTS = 3;

/** The most detailed notice that fits in `room` characters or, if none does, the shortest. */
export function writeNotice(summary: CutSummary, continuation: Continuation, room: number): string {
  const { cuts, cutCount = cuts.length, fields, advice, warning } = summary;
  const told = (count: number): string => {
    const others = cutCount > count ? [`and ${counted(cutCount - count, 'more cut')}`] : [];
    return `${SHORTENED} to fit: ${[...cuts.slice(0, count), ...others].join('; ')}.`;
  };
  const [ending, briefEnding, leastEnding] = writeEndings(summary, continuation);
  const wordings = [
    [told(MAX_TOLD_CUTS), warning, fields, ending, 'call' in continuation && advice],
    [told(1), warning, fields, ending],
    [told(1), warning, ending],
    [told(1), warning, fields, briefEnding],
    [told(1), warning, briefEnding],
    [told(1), briefEnding],
    [`${SHORTENED}.`, ending],
    [`${SHORTENED}.`, briefEnding],
    [`${SHORTENED}.`, leastEnding],
  ].map((sentences) => sentences.filter(Boolean).join(' '));
  return wordings.find(({ length }) => length <= room) ?? wordings.at(-1)!;
}

/** The notice's last sentence, in three lengths, from the most helpful to the shortest. */
function writeEndings({ more }: CutSummary, continuation: Continuation): [string, string, string] {
  if ('ending' in continuation)
    return [continuation.ending, continuation.ending, continuation.ending];
  const least = `${READ_TOOL} reads the rest.`;
  if (!more) return [least, least, least];
  return [
    `Continue with ${READ_TOOL} ${JSON.stringify({ ...continuation.call, ...more })}.`,
    `Continue with ${READ_TOOL}, the same name and arguments, and ${JSON.stringify({ all: continuation.call.all, ...more })}.`,
    least,
  ];
}
