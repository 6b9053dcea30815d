import { list } from '../layout.js';
import type { ServerReport } from '../report.interface.js';

const amount = (count: number): string => count.toLocaleString('en');

export function renderReview({ tools, review }: ServerReport): string {
  if (tools.length === 0) return '';
  const { undescribed, readLikePosts, credentials, listCharacters, largest, isSearched } = review;
  const finding = (names: readonly string[], what: string, advice: string): string[] =>
    names.length === 0 ? [] : [`${what} (${names.length}). ${advice}: ${names.join(', ')}`];
  const sizes = largest.map(({ name, characters }) => `${name} (${amount(characters)})`);
  const cost = isSearched
    ? `Listing all tools would cost ${amount(listCharacters)} characters; \`search\` lists only the built-in and pinned ones.`
    : `The tool list costs ${amount(listCharacters)} characters, which some hosts send on every turn.`;
  return list('Review', [
    ...finding(
      credentials,
      'May log in or hand out credentials',
      'An agent that gets a token is bound by no tool list, so leave them out',
    ),
    ...finding(
      readLikePosts,
      'A POST that looks like a read',
      'If it changes nothing, set `readOnlyHint: true`',
    ),
    ...finding(
      undescribed,
      'No description',
      'Agents choose by it, so add `description` or @ApiOperation()',
    ),
    `${cost} The largest: ${sizes.join(', ')}.`,
  ]);
}
