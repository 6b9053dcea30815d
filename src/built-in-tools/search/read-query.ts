import {
  findActionByVerb,
  DETERMINERS,
  FOREIGN_DELETE,
  STOP_WORDS,
  UNDOING_WORDS,
  type Action,
} from './english.js';
import type { Synonyms } from './synonyms.js';
import { joinedPairs, toTerms, splitWords, type Terms } from './terms.js';

/** What these count, where a noun counts 1. Nearly every area has a "list" and a "create". */
const WEIGHTS = { verb: 0.3, pair: 0.5 };
const CONJUNCTIONS = new Set(['and', 'or', 'then']);

/** A word or phrase of a query. A tool scores by the word or its best synonym, not by their sum. */
export interface Concept {
  readonly terms: Terms;
  readonly synonyms: readonly Terms[];
  readonly weight: number;
  /** It may be the name of a record, since it is no verb and no part of a known phrase. */
  readonly mayBeName: boolean;
}

export interface Query {
  /** Its words in order, then its phrases. */
  readonly concepts: readonly Concept[];
  /** The terms of every concept and synonym. */
  readonly allTerms: ReadonlySet<string>;
  /** What its verbs ask for. */
  readonly actions: ReadonlySet<Action>;
  /** Such as "erase", which names nothing to erase. */
  readonly isOnlyVerbs: boolean;
  /** A command whose verb we do not know, such as "pay a bill". Most such verbs change something. */
  readonly isOtherCommand: boolean;
  /** Its first word, if it has no verb that we know and this word may be one. */
  readonly unknownVerb: Concept | undefined;
  readonly wantsList: boolean;
  readonly mayDelete: boolean;
}

export function parseSearchQuery(query: string, synonyms: Synonyms): Query {
  const words = splitWords(query);
  const verbs = findVerbs(words);
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  const pairs: Terms = new Map(joinedPairs(words).map((pair) => [pair, WEIGHTS.pair]));
  const phrases = synonyms.find(pairs);
  const wordConcepts = [...new Set(telling.length > 0 ? telling : words)].map((word): Concept => {
    const terms = toTerms(word);
    const isVerb = verbs.includes(word);
    return {
      terms,
      synonyms: synonyms.find(terms).flat(),
      weight: isVerb ? WEIGHTS.verb : 1,
      mayBeName: !isVerb && telling.length > 0 && phrases.length === 0,
    };
  });
  const concepts = [
    ...wordConcepts,
    { terms: pairs, synonyms: [], weight: 1, mayBeName: false },
    ...phrases.map((others) => ({
      terms: new Map(),
      synonyms: others,
      weight: 1,
      mayBeName: false,
    })),
  ];
  const spellings = concepts.flatMap((concept) => [concept.terms, ...concept.synonyms]);

  const actions = new Set(verbs.map((verb) => findActionByVerb(verb)!));
  const [first = '', second = ''] = words;
  const undoes = words.some((word) => UNDOING_WORDS.has(word) || FOREIGN_DELETE.test(word));
  return {
    concepts,
    allTerms: new Set(spellings.flatMap((terms) => [...terms.keys()])),
    actions,
    isOnlyVerbs: telling.length > 0 && telling.every((word) => verbs.includes(word)),
    isOtherCommand: DETERMINERS.has(second) && !STOP_WORDS.has(first) && !findActionByVerb(first),
    unknownVerb: actions.size === 0 && !/(?:ed|[^s]s)$/.test(first) ? concepts[0] : undefined,
    wantsList: verbs.includes('list') || (words.includes('all') && actions.has('read')),
    mayDelete: actions.has('delete') || (undoes && actions.size === 0),
  };
}

/** The first verb, and each that starts another clause. In "delete a mailing list", "list" is none. */
function findVerbs(words: readonly string[]): string[] {
  // "How do I delete a page?" and "get rid of a page" ask for no read.
  const start = /^(?:how (?:to|do|can)|get rid) /.test(words.join(' ')) ? 1 : 0;
  const first = words.findIndex((word, at) => at >= start && findActionByVerb(word));
  return words.filter(
    (word, at) => findActionByVerb(word) && (at === first || CONJUNCTIONS.has(words[at - 1]!)),
  );
}
