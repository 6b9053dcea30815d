import { parsesCrudQuery } from '../../nest/request-readers.js';
import { splitSteps } from '../binding/reserved-paths.js';
import { findMatches, type Match } from './field-paths.js';
import { listMetadataOwners } from './handler.metadata.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

/** In `@dataui/crud`, `s` replaces the other two, and a row need match only `filter` or `or`. */
const CONDITIONS = ['s', 'filter', 'or'];

/**
 * The query fields to omit on a route of `@dataui/crud` because one of its conditions is fixed.
 * Each of the others would override the fixed one, or be ignored.
 */
export function findRivalConditions(
  fixed: readonly Match[],
  shapes: PlaceShapes,
  { handler }: SignatureContext,
): Match[] {
  const keys = fixed.flatMap(({ place, steps }) =>
    place === 'query' ? splitSteps(steps[0]!.name).slice(0, 1) : [],
  );
  const rivals = CONDITIONS.filter((name) => !keys.includes(name));
  if (rivals.length === CONDITIONS.length || !parsesCrudQuery(listMetadataOwners(handler)))
    return [];
  return rivals.flatMap((name) => findMatches(`query.${name}`, shapes));
}
