import { stemOf } from './terms.js';

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

/** Words that say nothing of which tool is meant. */
export const STOP_WORDS = setOf(
  `a about all am an and any are as at be been but by can could did do does for from get give had has
  have how i if in into is it its me my need of on or our please should show so some tell that the
  their them then there these they this those to us want was we were what when where which who whose
  will with would you your`,
);

/** As stems. */
export const SEARCH_WORDS: ReadonlySet<string> = new Set(
  ['search', 'lookup', 'autocomplete'].map(stemOf),
);

/** Each kind of action, with its HTTP methods and the verbs that people use for it. */
const ACTIONS = [
  ['read', 'GET HEAD', 'get list show find fetch read view retrieve give tell what which who'],
  ['create', 'POST', 'create add new make insert register submit'],
  ['update', 'PUT PATCH', 'update edit change modify rename set replace'],
  ['delete', 'DELETE', 'delete remove erase destroy drop clear purge'],
] as const;

const BY_VERB = new Map(
  ACTIONS.flatMap(([action, , verbs]) => verbs.split(' ').map((verb) => [stemOf(verb), action])),
);

export const actionOfWord = (word: string): string | undefined => BY_VERB.get(stemOf(word));

export const actionOfMethod = (method: string): string | undefined =>
  ACTIONS.find(([, methods]) => methods.split(' ').includes(method))?.[0];
