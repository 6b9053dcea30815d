import { NOUN_SYNONYMS, VERB_SYNONYMS } from './english.js';
import { joinedPairs, toTerms, splitWords, type Terms } from './terms.js';

/** What a match of a synonym counts, where a match of the word itself counts 1. */
const WEIGHTS = { app: 1, noun: 0.7, verb: 0.4 };

/** The terms that a text has when it holds this word or phrase. */
function keyTerms(phrase: string): string[] {
  const words = splitWords(phrase);
  if (words.length !== 1) return joinedPairs(words);
  const terms = [...toTerms(words[0]!)];
  const whole = terms.filter(([, weight]) => weight === 1);
  return (whole.length > 0 ? whole : terms).map(([term]) => term);
}

interface Group {
  /** The key terms of each word or phrase. */
  readonly members: readonly (readonly string[])[];
  readonly weight: number;
}

/** The general tables of synonyms, and the app's own. */
export class Synonyms {
  private readonly groups: readonly Group[];

  constructor(appGroups: readonly (readonly string[])[] = []) {
    const read = (groups: typeof appGroups, weight: number): Group[] =>
      groups.map((group) => ({
        members: group.map(keyTerms).filter((terms) => terms.length > 0),
        weight,
      }));
    this.groups = [
      ...read(appGroups, WEIGHTS.app),
      ...read(NOUN_SYNONYMS, WEIGHTS.noun),
      ...read(VERB_SYNONYMS, WEIGHTS.verb),
    ];
  }

  /** For each group that has a member among these terms, the terms of each other member. */
  find(terms: Terms): Terms[][] {
    const isPresent = (member: readonly string[]) => member.every((term) => terms.has(term));
    return this.groups
      .filter(({ members }) => members.some(isPresent))
      .map(({ members, weight }) =>
        members
          .filter((member) => !isPresent(member))
          .map((member) => new Map(member.map((term) => [term, weight / member.length]))),
      );
  }
}
