import type { Grant } from '../../authorization/grant.js';
import type { Catalog } from '../../catalog/catalog.interface.js';
import type { McpToolEntry } from '../../interfaces/entry.interface.js';
import type { Server } from '../../invocation/server.interface.js';
import { DEFAULT_BUDGET } from '../../options/settings.js';
import type { ToolSuccess } from '../../results/tool-success.js';
import { findableTools } from '../findable-tools.js';
import { SearchIndex } from './search-index.js';
import { summarise } from './summary.js';

const leftOut = (count: number): string =>
  `Left out to keep this short: ${count} more. Search with narrower words.`;

/** The first search of a catalog builds its index. */
const indexes = new WeakMap<Catalog, SearchIndex<McpToolEntry>>();

export async function runSearch(
  server: Server,
  grant: Grant,
  query: string,
  limit: number,
): Promise<ToolSuccess> {
  const { catalog, settings } = server;
  await grant.check(catalog.tools.values());
  const tools = findableTools(catalog, grant);
  if (!indexes.has(catalog)) indexes.set(catalog, new SearchIndex(catalog.infos.tools));
  const index = indexes.get(catalog)!;
  const visible = new Set(tools.map(({ info }) => info));
  const hits = index
    .search(query, limit, (info) => visible.has(info))
    .map(({ name, title, description = title ?? '', inputSchema, readOnlyHint }) => ({
      name,
      description: catalog.tools.get(name)!.listing.description ?? description,
      inputSchema,
      readOnlyHint,
    }));
  if (hits.length === 0) {
    return successOf([], `No tool matches. ${summarise(tools)} Search again with such words.`);
  }

  // Only whole hits go, and the best one stays: a tool cannot be called from part of its schema.
  const budget =
    settings.resultBudget === true ? DEFAULT_BUDGET : settings.resultBudget || Infinity;
  const whole = successOf(hits);
  if (whole.json!.text.length <= budget || hits.length === 1) return whole;
  let length = '['.length + leftOut(hits.length).length;
  const kept = hits.filter(
    (hit, at) => (length += JSON.stringify(hit).length + 1) <= budget || at === 0,
  );
  return successOf(kept, leftOut(hits.length - kept.length));
}

const successOf = (value: object[], notice?: string): ToolSuccess => ({
  json: { kind: 'json', text: JSON.stringify(value), value },
  blocks: [],
  ...(notice && { notices: [notice] }),
});
