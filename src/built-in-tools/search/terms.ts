import { stem } from 'porter2';
import { foldAccents } from '../../common/fold-accents.js';

/** What a text is matched by, and how much a match of each counts. */
export type Terms = Map<string, number>;

/** Scripts with no spaces between words, and Korean, which joins particles to them. */
const UNSPACED =
  '\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}\\p{sc=Tibetan}';
const WORD = new RegExp(
  `(?:(?=[\\p{L}\\p{M}])[${UNSPACED}])+|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`,
  'gu',
);
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
/** Between `get|User` and `HTTP|Server`, but not inside `IDs`. */
const CAMEL_JOINT =
  /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})(?!\p{Lu}s(?!\p{Ll}))/u;
const SINGULARS = new Map(
  Object.entries({ people: 'person', children: 'child', indices: 'index', analyses: 'analysis' }),
);

/** A part of a word finds its other forms in languages that we cannot stem, and counts for less. */
const PART_WEIGHT = 0.3;
const LATIN_PREFIX_LENGTH = 5;

/** The words of a text, in lower case and without accents. Camel case is split. */
export function splitWords(text: string): string[] {
  const plain = foldAccents(text);
  return (plain.replace(/['’]s\b/g, '').match(WORD) ?? [])
    .flatMap((word) => word.split(CAMEL_JOINT))
    .map((word) => foldAccents(word.toLowerCase()));
}

export const toStem = (word: string): string => stem(SINGULARS.get(word) ?? word);

export function toTerms(word: string): Terms {
  const letters = Array.from(word);
  if (IS_UNSPACED.test(word)) {
    // One Chinese character or Korean syllable can be a word. One letter of the others cannot.
    const singles = letters.filter((letter) => /[\p{sc=Han}\p{sc=Hangul}]/u.test(letter));
    return new Map([...weighted(singles, PART_WEIGHT), ...weighted(joinRuns(letters, 2), 1)]);
  }
  const terms: Terms = new Map([[toStem(word), 1]]);
  if (/^[\p{sc=Latin}\p{N}]/u.test(word)) {
    const prefix = word.slice(0, LATIN_PREFIX_LENGTH);
    return word.length < LATIN_PREFIX_LENGTH ? terms : terms.set(`~${prefix}`, PART_WEIGHT);
  }
  // Other scripts also inflect at the start of a word.
  const parts = joinRuns(letters, 3).map((part) => `~${part}`);
  return new Map([...terms, ...weighted(parts, PART_WEIGHT)]);
}

/** Each two neighbours as one word, so that `sign in`, `signIn` and `signin` find each other. */
export const joinedPairs = (words: readonly string[]): string[] => joinRuns(words, 2).map(toStem);

const joinRuns = (items: readonly string[], length: number): string[] =>
  items.slice(length - 1).map((_, at) => items.slice(at, at + length).join(''));

const weighted = (terms: readonly string[], weight: number): [string, number][] =>
  terms.map((term) => [term, weight]);
