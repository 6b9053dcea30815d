import type { Grant } from '../../authorization/grant.js';
import type { Catalog, Tool } from '../../catalog/catalog.interface.js';
import type { Server } from '../../invocation/server.interface.js';
import type { ToolSuccess } from '../../results/tool-success.js';
import { findableTools } from '../findable-tools.js';
import { SearchIndex } from './search-index.js';
import type { Searchable } from './searchable.js';
import { findAreas, summarise } from './summary.js';
import { writeAnswer } from './write-answer.js';

/** Without a `limit`, at most this many hits are given in full, within this many characters. */
const DEFAULT_HITS = { count: 3, length: 2_000 };

type IndexedTool = Searchable & { readonly entry: Tool };

/** The first search of a catalog builds its index. */
const indexes = new WeakMap<Catalog, SearchIndex<IndexedTool>>();

export async function runSearch(
  server: Server,
  grant: Grant,
  query: string,
  limit: number | undefined,
): Promise<ToolSuccess> {
  const { catalog, settings } = server;
  await grant.check(catalog.tools.values());
  const tools = findableTools(catalog, grant);
  const visible = new Set(tools);
  const budget = settings.resultBudget || Infinity;

  const named = readNames(query).map((name) => catalog.tools.get(name)!);
  if (named.length > 0 && named.every((tool) => visible.has(tool))) {
    const count = limit ?? named.length;
    return writeAnswer({ hits: named, related: [], count, length: Infinity, budget });
  }

  const ranking = getIndex(server).search(query, ({ entry }) => visible.has(entry));
  const hits = ranking.hits.map(({ entry }) => entry);
  return writeAnswer({
    hits,
    related: ranking.related.map(({ entry }) => entry),
    ...(limit ? { count: limit, length: Infinity } : DEFAULT_HITS),
    budget,
    ...(hits.length === 0 && {
      advice: `No tool matches. ${summarise(tools)} Search again with such words.`,
    }),
  });
}

/** The query as names of tools, in case it is that: one, or several that are not plain words. */
function readNames(query: string): string[] {
  const names = [...new Set(query.split(/[\s,"'`]+/).filter(Boolean))];
  return names.length > 1 && names.some((name) => /^[a-z]+$/.test(name)) ? [] : names;
}

function getIndex({ catalog, settings: { search } }: Server): SearchIndex<IndexedTool> {
  if (!indexes.has(catalog)) {
    const tools = [...catalog.tools.values()].map((entry) => ({
      entry,
      // The library names the method of a `defineTool()`, so that name says nothing.
      handler: entry.owner.kind === 'definition' ? undefined : entry.target.route.methodName,
      areas: findAreas(entry),
      ...entry.info,
    }));
    const synonyms = typeof search === 'object' ? search.synonyms : undefined;
    indexes.set(catalog, new SearchIndex(tools, synonyms));
  }
  return indexes.get(catalog)!;
}
