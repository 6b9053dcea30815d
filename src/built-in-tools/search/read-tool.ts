import { findActionByMethod, findActionByVerb, STOP_WORDS, type Action } from './english.js';
import { argumentNames, type Searchable } from './searchable.js';
import { joinedPairs, toStem, toTerms, splitWords, type Terms } from './terms.js';

const WEIGHTS = { name: 3, place: 2, description: 1, argument: 0.5 };

/** What the ranking knows about the words of one tool. */
export interface ToolWords {
  /** Each term with its weighted count. */
  readonly terms: Terms;
  /** The weighted number of words. */
  readonly length: number;
  /** The stems of the nouns in its title. */
  readonly topic: readonly string[];
  readonly action: Action | undefined;
  /** Whether it seems to give many records, if it reads. */
  readonly isList: boolean;
}

export function readTool(tool: Searchable): ToolWords {
  const terms: Terms = new Map();
  const count = (term: string, weight: number) => terms.set(term, (terms.get(term) ?? 0) + weight);
  /** Gives the weighted number of the text's words. */
  const index = (text: string | undefined, weight: number): number => {
    const words = splitWords(text ?? '');
    for (const term of words.flatMap((word) => [...toTerms(word).keys()])) count(term, weight);
    for (const pair of joinedPairs(words)) count(pair, weight);
    return weight * words.filter((word) => !STOP_WORDS.has(word)).length;
  };
  const length =
    1 +
    index(tool.name, WEIGHTS.name) +
    index(tool.title, WEIGHTS.name) +
    index(tool.handler, WEIGHTS.place) +
    // The path's parameters count as arguments.
    index(tool.path?.replace(/[:*]\w+/g, ''), WEIGHTS.place) +
    index(tool.tags.join(' '), WEIGHTS.place) +
    index(tool.description, WEIGHTS.description);
  // Arguments add no length, or a list with twenty filters would lose to every other tool.
  index(argumentNames(tool.inputSchema).join(' '), WEIGHTS.argument);

  const nouns = splitWords(tool.title ?? tool.name).filter(
    (word) => !STOP_WORDS.has(word) && !findActionByVerb(word),
  );
  const topic = [...new Set(nouns.map(toStem))];
  return { terms, length, topic, action: findAction(tool), isList: seemsList(tool) };
}

/** The name knows better than the method: `POST /cart/remove` deletes, and `POST /search` reads. */
function findAction(tool: Searchable): Action | undefined {
  const { name, handler = '', method = '', readOnlyHint } = tool;
  if (readOnlyHint) return 'read';
  if (method === 'DELETE') return 'delete';
  const named = [...splitWords(name), ...splitWords(handler)].map(findActionByVerb).find(Boolean);
  const action = named ?? findActionByMethod(method);
  // Only a POST reads without saying so in `readOnlyHint`.
  return action === 'read' && method !== 'POST' ? undefined : action;
}

/** `listUser`, `findAll` and `getUsers` do; `getUser` and `getStatus` do not. */
function seemsList({ name, handler = name }: Searchable): boolean {
  const words = splitWords(handler);
  return words.includes('list') || words.includes('all') || /[^isu]s$/.test(words.at(-1) ?? '');
}
