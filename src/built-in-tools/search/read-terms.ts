import { actionOfMethod, actionOfWord, SEARCH_WORDS, STOP_WORDS } from './english.js';
import { argumentNames, type Searchable } from './searchable.js';
import { joinedPairs, stemOf, termsOf, wordsIn, type Terms } from './terms.js';

const WEIGHTS = { name: 3, place: 2, description: 1, argument: 0.5 };

/** The term of a kind of action. No word has this form. */
const actionTerm = (action: string): string => `!${action}`;
/** The term of the tools that search the app's data. */
export const SEARCHES = actionTerm('search');

export interface Query {
  readonly terms: Terms;
  /** The words that are neither stop words nor verbs of an action. */
  readonly subjects: readonly string[];
  /** The terms of the actions that its verbs ask for. */
  readonly actions: ReadonlySet<string>;
  readonly isOnlyActions: boolean;
}

export function readQuery(query: string): Query {
  const words = wordsIn(query);
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  const terms: Terms = new Map(joinedPairs(words).map((pair) => [pair, 0.5]));
  for (const word of telling.length > 0 ? telling : words) {
    for (const [term, weight] of termsOf(word)) terms.set(term, weight);
  }
  const subjects = telling.filter((word) => !actionOfWord(word));
  const actions = new Set(words.flatMap((word) => actionOfWord(word) ?? []).map(actionTerm));
  return { terms, subjects, actions, isOnlyActions: telling.length > 0 && subjects.length === 0 };
}

/** A tool's terms, each with its weighted count, and the weighted number of its words. */
export function readTool(tool: Searchable): { terms: Terms; length: number } {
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
  if (tool.readOnlyHint && wordsIn(tool.name).some((word) => SEARCH_WORDS.has(stemOf(word))))
    add(SEARCHES, WEIGHTS.description);
  return { terms, length };
}
