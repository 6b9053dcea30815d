import { getClassName } from '../../common/classes.js';
import { splitName } from '../../common/text.js';
import type { McpToolOptions } from '../../interfaces/tool-options.interface.js';
import type { Route } from '../../nest/routes.js';
import { documentedTags } from '../../nest/swagger.js';
import { BUILT_IN_NAMES } from '../built-in-names.js';
import { nameFromPath, joinName, withDigest } from '../names.js';

export const getCallMethod = ({ method }: Route): string => (method === 'ALL' ? 'POST' : method);

/** The description of a route that Swagger does not describe. */
export const verbAndPath = (route: Route): string => `${getCallMethod(route)} ${route.path}`;

const isPlural = (plural: string, word: string): boolean =>
  [`${word}s`, `${word}es`, word.replace(/y$/, 'ies')].includes(plural);
const isSameWord = (a: string, b: string): boolean => a === b || isPlural(a, b) || isPlural(b, a);

/**
 * `UsersController.findAll` gives find, all, users. `InvoicesController.getInvoice` gives get,
 * invoice.
 */
function listHandlerWords({ type, methodName }: Route): string[] {
  const all = [
    ...splitName(methodName),
    ...splitName(getClassName(type)).filter((word) => word !== 'controller'),
  ];
  return all.filter((word, index) => all.findIndex((other) => isSameWord(word, other)) === index);
}

/** Ways to name a route, from the most readable to one that is always unique. */
const NAMERS: readonly ((route: Route) => string)[] = [
  (route) => joinName(listHandlerWords(route)),
  (route) => nameFromPath(getCallMethod(route), route.ownPath),
  (route) => nameFromPath(getCallMethod(route), route.path),
  (route) =>
    withDigest(
      nameFromPath(getCallMethod(route), route.ownPath),
      `${verbAndPath(route)} ${getClassName(route.type)}.${route.methodName}`,
    ),
];

/**
 * Names routes. All whose names collide move on to the next namer, so their order has no effect.
 */
export function nameRoutes(routes: readonly Route[], taken: readonly string[]): Map<Route, string> {
  const used = new Set(['', ...BUILT_IN_NAMES, ...taken]);
  const names = new Map<Route, string>();
  for (const namer of NAMERS) {
    const wanted = routes
      .filter((route) => !names.has(route))
      .map((route) => [route, namer(route)] as const);
    const counts = new Map<string, number>();
    for (const [, name] of wanted) counts.set(name, (counts.get(name) ?? 0) + 1);
    for (const [route, name] of wanted) {
      if ((counts.get(name) === 1 && !used.has(name)) || namer === NAMERS.at(-1))
        names.set(route, name);
    }
    for (const name of names.values()) used.add(name);
  }
  return names;
}

/** The words of the name that the app gave a tool, or else those of its method and class. */
export function defaultTitle(route: Route, givenName: string | undefined): string {
  const words =
    (givenName ? splitName(givenName) : listHandlerWords(route)).join(' ') || verbAndPath(route);
  return words[0]!.toUpperCase() + words.slice(1);
}

/** The default options of a tool that a rule selects. */
export function ruleDefaults({ type, methodName }: Route): McpToolOptions {
  const tags = [...new Set(documentedTags(type, methodName))].filter(Boolean);
  return {
    tags: tags.length > 0 ? tags : [getClassName(type).replace(/(?<=.)Controller$/, '')],
    openWorldHint: false,
  };
}
