import { findLookUp, readIdUse } from './look-ups.js';
import { parseSearchQuery, type Query } from './read-query.js';
import { readTool } from './read-tool.js';
import { rankTools, type Corpus, type Scorable } from './score-tools.js';
import type { Searchable } from './searchable.js';
import { Synonyms } from './synonyms.js';

/** The look-ups of this many hits come before any further hit. */
const LEADING_HITS = 3;

interface Document<Tool> extends Scorable {
  readonly tool: Tool;
}

export interface Ranking<Tool> {
  /** The best matches, then the tools that look up their ids, then the other matches. */
  readonly hits: readonly Tool[];
  /** Tools that are worth a mention, such as the others in the areas of the best matches. */
  readonly related: readonly Tool[];
}

/**
 * Ranks tools for a query. The index holds only facts about single tools. Every statistic is taken
 * during a search, from the tools that the caller may see, so a hidden tool cannot change a result.
 */
export class SearchIndex<Tool extends Searchable> {
  private readonly documents: Document<Tool>[];
  private readonly documentsByTerm = new Map<string, Document<Tool>[]>();
  private readonly synonyms: Synonyms;

  constructor(tools: readonly Tool[], synonyms?: readonly (readonly string[])[]) {
    this.synonyms = new Synonyms(synonyms);
    this.documents = tools.map((tool) => ({ tool, ids: readIdUse(tool), ...readTool(tool) }));
    for (const document of this.documents) {
      for (const term of document.terms.keys()) {
        if (!this.documentsByTerm.has(term)) this.documentsByTerm.set(term, []);
        this.documentsByTerm.get(term)!.push(document);
      }
    }
  }

  search(text: string, isVisible: (tool: Tool) => boolean): Ranking<Tool> {
    const onlyVisible = (all: Document<Tool>[] = []) => all.filter(({ tool }) => isVisible(tool));
    const corpus: Corpus<Document<Tool>> = {
      documents: onlyVisible(this.documents),
      findHolders: (term) => onlyVisible(this.documentsByTerm.get(term)),
    };
    const query = parseSearchQuery(text, this.synonyms);
    const ranked = rankTools(query, corpus);
    const first = ranked.find((document) => mayLead(document, query, corpus));
    if (!first) return { hits: [], related: ranked.map(({ tool }) => tool) };

    const leading = [...new Set([first, ...ranked.slice(0, LEADING_HITS)])].slice(0, LEADING_HITS);
    // The matches come first, so that of two look-ups that fit alike, the better match is taken.
    const reads = [...new Set([...ranked, ...corpus.documents])].filter(
      ({ action }) => action === 'read',
    );
    const lookUps = leading.flatMap((hit) =>
      hit.ids.needs.flatMap((need) => findLookUp(reads, need, hit.ids) ?? []),
    );
    const hits = new Set([...leading, ...lookUps, ...ranked].map(({ tool }) => tool));
    const others = corpus.documents.map(({ tool }) => tool).filter((tool) => !hits.has(tool));
    const related = [...new Set(leading.flatMap(({ tool }) => tool.areas))].flatMap((area) =>
      others.filter(({ areas }) => areas.includes(area)),
    );
    return { hits: [...hits], related: [...new Set(related)] };
  }
}

/**
 * Agents tend to call the first hit, so a delete leads only if the query asks for it. A query may
 * ask with the app's own verb, as in "expire a token": a first word that only deletes have.
 */
function mayLead(document: Scorable, query: Query, corpus: Corpus<Scorable>): boolean {
  if (document.action !== 'delete' || query.mayDelete) return true;
  if (!query.unknownVerb) return false;
  const { terms, synonyms } = query.unknownVerb;
  return [terms, ...synonyms].some((spelling) => {
    const [stem = ''] = spelling.keys();
    const holders = corpus.findHolders(stem);
    return holders.includes(document) && holders.every(({ action }) => action === 'delete');
  });
}
