import { actionOfMethod, actionOfWord, STOP_WORDS } from './english.js';
import { lookUpFit, readIdUse, type IdUse } from './look-ups.js';
import { argumentNames, type Searchable } from './searchable.js';
import { joinedPairs, termsOf, wordsIn, type Terms } from './terms.js';

/** BM25's usual constants: how soon repeats stop counting, and how much length does. */
const K1 = 1.2;
const B = 0.75;
const WEIGHTS = { name: 3, place: 2, description: 1, argument: 0.5 };

interface Document<Tool> {
  readonly tool: Tool;
  readonly position: number;
  readonly length: number;
  readonly ids: IdUse;
}

type Scores<Tool> = Map<Document<Tool>, number>;

/** The term of a kind of action. No word has this form. */
const actionTerm = (action: string): string => `!${action}`;

/**
 * Ranks tools by BM25 over weighted fields. The index holds only facts about single tools. Every
 * statistic is taken in the search, from the tools that the caller may see, so that the others
 * cannot change a hit or its place.
 */
export class SearchIndex<Tool extends Searchable> {
  private readonly documents: Document<Tool>[];
  /** Term to the tools that have it, with its weighted count in each. */
  private readonly postings = new Map<string, [Document<Tool>, number][]>();

  constructor(tools: readonly Tool[]) {
    this.documents = tools.map((tool, position) => {
      const { terms, length } = readTool(tool);
      const document = { tool, position, length, ids: readIdUse(tool) };
      for (const [term, count] of terms) {
        if (!this.postings.has(term)) this.postings.set(term, []);
        this.postings.get(term)!.push([document, count]);
      }
      return document;
    });
  }

  /** The best matches. A hit that needs an id is followed by the tool that looks one up. */
  search(query: string, limit: number, isVisible: (tool: Tool) => boolean): Tool[] {
    const visible = new Set(this.documents.filter(({ tool }) => isVisible(tool)));
    const scores = this.score(query, visible);
    const byScore = (a: Document<Tool>, b: Document<Tool>): number =>
      (scores.get(b) ?? 0) - (scores.get(a) ?? 0) || a.position - b.position;

    const hits = new Set<Document<Tool>>();
    for (const hit of [...scores.keys()].sort(byScore)) {
      if (hits.size >= limit) break;
      hits.add(hit);
      for (const need of hit.ids.needs) {
        let [best, bestFit] = [hit, 0];
        for (const other of visible) {
          const fit = other.tool.readOnlyHint ? lookUpFit(other.ids, need, hit.ids) : 0;
          const isBetter =
            fit > bestFit || (fit > 0 && fit === bestFit && byScore(other, best) < 0);
          if (isBetter) [best, bestFit] = [other, fit];
        }
        hits.add(best);
      }
    }
    return [...hits].slice(0, limit).map(({ tool }) => tool);
  }

  private score(query: string, visible: ReadonlySet<Document<Tool>>): Scores<Tool> {
    let totalLength = 0;
    for (const { length } of visible) totalLength += length;
    const scores: Scores<Tool> = new Map();
    const add = (term: string, weight: number, isOnlyForHits = false): void => {
      const postings = this.postings.get(term)?.filter(([one]) => visible.has(one)) ?? [];
      const rarity = Math.log(1 + (visible.size - postings.length + 0.5) / (postings.length + 0.5));
      for (const [document, count] of postings) {
        const earlier = scores.get(document);
        if (isOnlyForHits && earlier === undefined) continue;
        const damping = K1 * (1 - B + (B * document.length * visible.size) / totalLength);
        scores.set(document, (earlier ?? 0) + (weight * rarity * count) / (count + damping));
      }
    };

    const { terms, actions, isOnlyActions } = readQuery(query);
    for (const [term, weight] of terms) add(term, weight);
    // "Remove" favours the DELETE among the tools that match, and does not bring every DELETE.
    for (const action of actions) add(actionTerm(action), 1, !isOnlyActions);
    for (const document of visible) {
      if (document.tool.name === query.trim()) scores.set(document, Number.MAX_VALUE);
    }
    return scores;
  }
}

function readQuery(query: string): { terms: Terms; actions: Set<string>; isOnlyActions: boolean } {
  const words = wordsIn(query);
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  const terms: Terms = new Map(joinedPairs(words).map((pair) => [pair, 0.5]));
  for (const word of telling.length > 0 ? telling : words) {
    for (const [term, weight] of termsOf(word)) terms.set(term, weight);
  }
  return {
    terms,
    actions: new Set(words.flatMap((word) => actionOfWord(word) ?? [])),
    isOnlyActions: telling.length > 0 && telling.every(actionOfWord),
  };
}

function readTool(tool: Searchable): { terms: Terms; length: number } {
  const fields: [text: string | undefined, weight: number][] = [
    [tool.name, WEIGHTS.name],
    [tool.title, WEIGHTS.name],
    // Less its parameters, which are arguments.
    [tool.path?.replace(/[:*]\w+/g, ''), WEIGHTS.place],
    [tool.tags.join(' '), WEIGHTS.place],
    [tool.description, WEIGHTS.description],
    [argumentNames(tool.inputSchema).join(' '), WEIGHTS.argument],
  ];
  const terms: Terms = new Map();
  const add = (term: string, count: number): unknown =>
    terms.set(term, (terms.get(term) ?? 0) + count);
  let length = 1;
  for (const [text = '', weight] of fields) {
    const words = wordsIn(text);
    for (const word of words) {
      const own = termsOf(word);
      for (const term of own.keys()) add(term, weight);
      if (!STOP_WORDS.has(word)) length += weight;
    }
    for (const pair of joinedPairs(words)) add(pair, weight);
  }

  // The name knows better than the method: `POST /cart/remove` deletes, and `POST /search` reads.
  const named = wordsIn(tool.name).flatMap((word) => actionOfWord(word) ?? [])[0];
  const action = tool.readOnlyHint
    ? 'read'
    : named && named !== 'read'
      ? named
      : actionOfMethod(tool.method ?? '');
  if (action) add(actionTerm(action), WEIGHTS.name);
  return { terms, length };
}
