import { lookUpFit, readIdUse, type IdUse, type Need } from './look-ups.js';
import { readQuery, readTool, SEARCHES } from './read-terms.js';
import type { Searchable } from './searchable.js';
import { termsOf } from './terms.js';

/** BM25's usual constants: how soon repeats stop counting, and how much length does. */
const K1 = 1.2;
const B = 0.75;

interface Document<Tool> {
  readonly tool: Tool;
  readonly position: number;
  readonly length: number;
  readonly ids: IdUse;
}

/**
 * Ranks tools by BM25 over weighted fields. The index holds only facts about single tools. Every
 * statistic is taken in the search, from the tools that the caller may see, so that the others
 * cannot change a hit or its place.
 */
export class SearchIndex<Tool extends Searchable> {
  private readonly documents: Document<Tool>[];
  /** Term to the tools that have it, with its weighted count in each. */
  private readonly postings = new Map<string, { document: Document<Tool>; count: number }[]>();

  constructor(tools: readonly Tool[]) {
    this.documents = tools.map((tool, position) => {
      const { terms, length } = readTool(tool);
      const document = { tool, position, length, ids: readIdUse(tool) };
      for (const [term, count] of terms) {
        if (!this.postings.has(term)) this.postings.set(term, []);
        this.postings.get(term)!.push({ document, count });
      }
      return document;
    });
  }

  /** The best matches. A hit that needs an id is followed by the tool that looks one up. */
  search(query: string, limit: number, isVisible: (tool: Tool) => boolean): Tool[] {
    const visible = this.documents.filter(({ tool }) => isVisible(tool));
    const scores = this.score(query, visible);
    // The sort is stable, so ties stay in the catalog's order.
    const ranked = visible.sort((a, b) => scores[b.position]! - scores[a.position]!);
    const readOnly = ranked.filter(({ tool }) => tool.readOnlyHint);

    const hits = new Set<Document<Tool>>();
    for (const hit of ranked) {
      if (hits.size >= limit || scores[hit.position] === 0) break;
      hits.add(hit);
      for (const need of hit.ids.needs) hits.add(bestLookUp(readOnly, need, hit) ?? hit);
    }
    return [...hits].slice(0, limit).map(({ tool }) => tool);
  }

  /** By position; 0 for a tool that does not match. */
  private score(query: string, visible: readonly Document<Tool>[]): Float64Array {
    const scores = new Float64Array(this.documents.length);
    const isVisible = new Uint8Array(this.documents.length);
    let meanLength = 0;
    for (const { position, length } of visible) {
      isVisible[position] = 1;
      meanLength += length / visible.length;
    }
    const postingsOf = (term: string) =>
      this.postings.get(term)?.filter(({ document }) => isVisible[document.position]) ?? [];
    const add = (term: string, weight: number, isOnlyForMatches = false): void => {
      const postings = postingsOf(term);
      const rarity = Math.log(
        1 + (visible.length - postings.length + 0.5) / (postings.length + 0.5),
      );
      for (const {
        document: { position, length },
        count,
      } of postings) {
        if (isOnlyForMatches && scores[position] === 0) continue;
        const damping = K1 * (1 - B + (B * length) / meanLength);
        scores[position]! += (weight * rarity * count) / (count + damping);
      }
    };

    const { terms, subjects, actions, isOnlyActions } = readQuery(query);
    for (const [term, weight] of terms) add(term, weight);
    // "Remove" favours the DELETE among the tools that match, and does not bring every DELETE.
    for (const action of actions) add(action, 1, !isOnlyActions);
    // A word that no tool has is likely the name of a record, which a search of the data finds.
    const isUnknown = (word: string): boolean =>
      [...termsOf(word).keys()].every((term) => postingsOf(term).length === 0);
    if (subjects.some(isUnknown)) add(SEARCHES, 1, true);

    const named = visible.find(({ tool }) => tool.name === query.trim());
    if (named) scores[named.position] = Number.MAX_VALUE;
    return scores;
  }
}

/** The first of those that fit best. */
function bestLookUp<Tool>(
  candidates: readonly Document<Tool>[],
  need: Need,
  hit: Document<Tool>,
): Document<Tool> | undefined {
  let best: Document<Tool> | undefined;
  let bestFit = 0;
  for (const candidate of candidates) {
    const fit = lookUpFit(candidate.ids, need, hit.ids);
    if (fit > bestFit) [best, bestFit] = [candidate, fit];
  }
  return best;
}
