import type { Catalog, Resource } from '../catalog/catalog.interface.js';
import type { UriVariables } from '../catalog/uri-template.js';
import type { Grant } from './grant.js';

export interface ResourceMatch {
  readonly resource: Resource;
  readonly variables: UriVariables;
}

/** Finds the visible resource for a URI: a fixed one, or else the most specific template. */
export function findResource(
  catalog: Catalog,
  grant: Grant,
  uri: string,
): ResourceMatch | undefined {
  let best: ResourceMatch | undefined;
  let bestRank = -Infinity;
  for (const resource of catalog.resources.values()) {
    if (!grant.allows(resource)) continue;
    if (resource.info.uri === uri) return { resource, variables: {} };
    const { template } = resource;
    if (!template || template.rankFor(uri) <= bestRank) continue;
    const variables = template.match(uri);
    if (variables) [best, bestRank] = [{ resource, variables }, template.rankFor(uri)];
  }
  return best;
}

/** Finds the visible template with exactly this text, which is how a completion refers to it. */
export function findTemplate(catalog: Catalog, grant: Grant, text: string): Resource | undefined {
  return [...catalog.resources.values()].find(
    (one) => one.info.uriTemplate === text && grant.allows(one),
  );
}
