import type { IdUse } from './look-ups.js';
import type { Concept, Query } from './read-query.js';
import type { ToolWords } from './read-tool.js';
import type { Terms } from './terms.js';

/** BM25's usual constants: how soon repeats stop counting, and how much length does. */
const K1 = 1.2;
const B = 0.75;

/** Added to the score of a tool that does the kind of action asked for, times that kind's rarity. */
const ACTION_BONUS = 0.7;
/** Added to the score of a search of the app's data, when the query seems to name a record. */
const DATA_SEARCH_BONUS = 2;
const FACTORS = { listForList: 1.3, readForCommand: 0.7, unaskedDelete: 0.7 };

export interface Scorable extends ToolWords {
  readonly ids: IdUse;
}

/** The tools that one caller may see. */
export interface Corpus<Document> {
  readonly documents: readonly Document[];
  findHolders(term: string): readonly Document[];
}

/** The tools that match a query, the best first. Ties stay in the catalog's order. */
export function rankTools<Document extends Scorable>(
  query: Query,
  corpus: Corpus<Document>,
): Document[] {
  const { documents } = corpus;
  const scoreConcept = createConceptScorer(corpus);
  const scores = new Map<Document, number>();
  // A word that no tool has is likely the name of a record, which a search of the data finds.
  let namesRecord = false;
  for (const concept of query.concepts) {
    const found = scoreConcept(concept);
    namesRecord ||= concept.mayBeName && found.size === 0;
    for (const [document, score] of found)
      scores.set(document, (scores.get(document) ?? 0) + concept.weight * score);
  }

  // "Remove" favours the deletes among the tools that match, and does not bring every delete.
  for (const action of query.actions) {
    const doers = documents.filter((document) => document.action === action);
    const bonus = ACTION_BONUS * rarity(doers.length, documents.length);
    for (const document of doers) {
      if (query.isOnlyVerbs || scores.has(document))
        scores.set(document, (scores.get(document) ?? 0) + bonus);
    }
  }

  return documents
    .filter((document) => scores.has(document))
    .map((document) => {
      const findsRecord = namesRecord && document.action === 'read' && document.ids.isSearch;
      const score = scores.get(document)! + (findsRecord ? DATA_SEARCH_BONUS : 0);
      return { document, score: score * weighFit(document, query) };
    })
    .sort((a, b) => b.score - a.score)
    .map(({ document }) => document);
}

/** BM25's inverse document frequency. */
const rarity = (holders: number, total: number): number =>
  Math.log(1 + (total - holders + 0.5) / (holders + 0.5));

/** Gives a function from a concept to the BM25 score of each tool that has it. */
function createConceptScorer<Document extends Scorable>(corpus: Corpus<Document>) {
  const { documents } = corpus;
  const meanLength = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;

  function scoreTerms(terms: Terms, maxRarity = Infinity): Map<Document, number> {
    const scores = new Map<Document, number>();
    for (const [term, weight] of terms) {
      const holders = corpus.findHolders(term);
      const termWeight = weight * Math.min(maxRarity, rarity(holders.length, documents.length));
      for (const document of holders) {
        const count = document.terms.get(term)!;
        const damping = K1 * (1 - B + (B * document.length) / meanLength);
        const score = (termWeight * count) / (count + damping);
        scores.set(document, (scores.get(document) ?? 0) + score);
      }
    }
    return scores;
  }

  return ({ terms, synonyms }: Concept): Map<Document, number> => {
    const best = scoreTerms(terms);
    // A rare synonym must not outweigh the common word that the query used.
    const [stem = ''] = terms.keys();
    const maxRarity = rarity(corpus.findHolders(stem).length, documents.length);
    for (const synonym of synonyms) {
      for (const [document, score] of scoreTerms(synonym, maxRarity))
        best.set(document, Math.max(score, best.get(document) ?? 0));
    }
    return best;
  };
}

/** A factor for how well the tool as a whole fits the query. */
function weighFit({ action, topic, isList }: ToolWords, query: Query): number {
  // For "invoice", `get_invoice` beats `get_invoice_payments`, which is about something else too.
  const mentioned = topic.filter((stem) => query.allTerms.has(stem)).length;
  const factor = 1 + mentioned / Math.max(1, topic.length);
  if (action === 'delete' && !query.mayDelete) return factor * FACTORS.unaskedDelete;
  if (action !== 'read') return factor;
  if (query.isOtherCommand) return factor * FACTORS.readForCommand;
  return query.wantsList && isList ? factor * FACTORS.listForList : factor;
}
