import { isRecord } from '../../common/objects.js';
import { SEARCH_WORDS } from './english.js';
import { argumentNames, type Searchable } from './searchable.js';
import { toStem, splitWords } from './terms.js';

/** An id that a tool needs. */
export interface Need {
  /** The stems of what it identifies. `/customers/:accountId` has two. */
  readonly nouns: readonly string[];
  /** The path of the collection that it is in, where the route shows one. */
  readonly collection?: string;
}

/** What a tool's route and arguments say about ids. */
export interface IdUse {
  readonly needs: readonly Need[];
  readonly path: string;
  /** The stem of the last word of its path, or of its name when it has no route. */
  readonly subject: string | undefined;
  readonly isSearch: boolean;
  readonly inName: ReadonlySet<string>;
  readonly inDescription: ReadonlySet<string>;
}

const ID_WORD = /^(?:id|uuid|guid|slug|key|number|uri)s?$/;
const SEARCH_OF_EVERYTHING = /^(?:api\/)?(?:v\d+\/)?search$/;
const OWN_PROFILE = /(?:^|\/)(?:me|self|whoami)$/;

const isParameter = (segment: string): boolean => /^[:*]/.test(segment);
const isBareId = (name: string): boolean => /^(?:id|uuid|uri)s?$/i.test(name);
const splitStems = (text: string): string[] => splitWords(text).map(toStem);
const toPathPattern = (segments: string[]): string =>
  segments.map((segment) => (isParameter(segment) ? ':' : segment)).join('/');

/** `projectId` and `project_ids` name a project; `id` and `title` name nothing. */
function readIdNoun(name: string): string | undefined {
  const [last, noun] = splitWords(name).reverse();
  return noun && ID_WORD.test(last!) ? toStem(noun) : undefined;
}

export function readIdUse(tool: Searchable): IdUse {
  const segments = (tool.path ?? '').split(/[/{}]/).filter(Boolean);
  const fixed = segments.filter((segment) => !isParameter(segment));
  const needs = segments.flatMap((segment, at): Need[] => {
    if (!isParameter(segment)) return [];
    const before = segments.slice(0, at);
    const previous = before.at(-1) ?? '';
    const ofPath = isParameter(previous) ? undefined : splitStems(previous).at(-1);
    const nouns = [readIdNoun(segment), ofPath].filter((noun) => noun !== undefined);
    return nouns.length > 0 ? [{ nouns, collection: toPathPattern(before) }] : [];
  });
  const subject = splitStems(fixed.at(-1) ?? tool.name).at(-1);
  // A write that takes `ids` needs them, though a schema often fails to say so.
  const targets = tool.readOnlyHint ? [] : argumentNames(tool.inputSchema).filter(isBareId);
  for (const name of [...requiredNames(tool.inputSchema), ...targets]) {
    const isInPath = segments.includes(`:${name}`);
    const noun = readIdNoun(name) ?? (isBareId(name) ? subject : undefined);
    if (noun && !isInPath && !needs.some((need) => need.nouns.includes(noun)))
      needs.push({ nouns: [noun] });
  }
  const inName = new Set(splitStems([tool.name, tool.title, ...fixed].join(' ')));
  const takesText = argumentNames(tool.inputSchema).some((name) => /^(?:q|search)$/.test(name));
  return {
    needs,
    path: toPathPattern(segments),
    subject,
    isSearch: takesText || [...SEARCH_WORDS].some((word) => inName.has(word)),
    inName,
    inDescription: new Set(splitStems(tool.description ?? '')),
  };
}

/** Also those of an argument that holds the others, such as `body`. */
function requiredNames(schema: unknown, depth = 2): string[] {
  if (depth === 0 || !isRecord(schema) || !Array.isArray(schema.required)) return [];
  const properties = isRecord(schema.properties) ? schema.properties : {};
  return schema.required
    .map(String)
    .flatMap((name) => [name, ...requiredNames(properties[name], depth - 1)]);
}

const isSame = (a: Need, b: Need): boolean => a.nouns.some((noun) => b.nouns.includes(noun));

/** The first of the reading tools that most surely give an id that `hit` needs. */
export function findLookUp<Candidate extends { readonly ids: IdUse }>(
  candidates: readonly Candidate[],
  need: Need,
  hit: IdUse,
): Candidate | undefined {
  let best: Candidate | undefined;
  let bestFit = 0;
  for (const candidate of candidates) {
    const fit = rateLookUp(candidate.ids, need, hit);
    if (fit > bestFit) [best, bestFit] = [candidate, fit];
  }
  return best;
}

/** How surely a tool gives the id: 0 for not at all. */
function rateLookUp(candidate: IdUse, need: Need, hit: IdUse): number {
  // It may need the ids that lead to this one, as a project's list of issues does, and no others.
  const isUsable = candidate.needs.every(
    (own) => !isSame(own, need) && hit.needs.some((other) => isSame(own, other)),
  );
  if (!isUsable) return 0;
  const { nouns } = need;
  const isCollection = candidate.path === need.collection;
  const isSubject = nouns.some((noun) => noun === candidate.subject);
  if (candidate.isSearch && (isCollection || isSubject)) return 5;
  if (candidate.isSearch && nouns.some((noun) => candidate.inName.has(noun))) return 4;
  if (isCollection) return 3;
  if (isSubject || (nouns.includes('user') && OWN_PROFILE.test(candidate.path))) return 2;
  if (!candidate.isSearch) return 0;
  if (nouns.some((noun) => candidate.inDescription.has(noun))) return 2;
  return SEARCH_OF_EVERYTHING.test(candidate.path) ? 1 : 0;
}
