import type { Grant } from '../authorization/grant.js';
import { isForModel, SEARCH_TOOL } from '../catalog/built-in-names.js';
import type { Catalog } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { splitName } from '../common/text.js';
import { notFound } from '../invocation/invoke.js';

const MAX_SUGGESTIONS = 3;
/** Twice the longest name of a tool. */
const MAX_COMPARED_LENGTH = 128;
const MIN_SIMILARITY = 0.3;

/** Each run of three characters, word by word, so that neither case style nor word order counts. */
function listTrigrams(name: string): Set<string> {
  const words = splitName(name.slice(0, MAX_COMPARED_LENGTH));
  return new Set(
    words.flatMap((word) => Array.from(word, (_, at) => ` ${word} `.slice(at, at + 3))),
  );
}

/** The names of the visible tools that a wrong name most resembles. */
async function similarTools(catalog: Catalog, grant: Grant, name: string): Promise<string[]> {
  const wanted = listTrigrams(name);
  const similar = [...catalog.tools.values()]
    .filter(isForModel)
    .map((tool) => {
      const own = listTrigrams(tool.info.name);
      const shared = [...own].filter((one) => wanted.has(one)).length;
      return { tool, similarity: (2 * shared) / (own.size + wanted.size) };
    })
    .filter(({ similarity }) => similarity >= MIN_SIMILARITY)
    .sort((a, b) => b.similarity - a.similarity)
    .map(({ tool }) => tool);
  await grant.check(similar);
  return similar
    .filter((tool) => grant.allows(tool))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ info }) => info.name);
}

/** The error for an unknown tool. A hidden tool gets the same one, so that the caller cannot detect it. */
export async function unknownTool(catalog: Catalog, grant: Grant, name: string): Promise<Failure> {
  const { status, message, refusal } = notFound('tool', name);
  const similar = await similarTools(catalog, grant, name);
  const advice = [
    ...(similar.length > 0 ? [`Did you mean ${similar.join(', ')}?`] : []),
    ...(catalog.builtIns.has(SEARCH_TOOL) ? [`Use ${SEARCH_TOOL} to find a tool.`] : []),
  ].join(' ');
  return Failure.refusal(status, advice ? `${message}. ${advice}` : message, refusal);
}
