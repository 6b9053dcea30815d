import { KINDS, type Kind, type ServerReport } from './report.interface.js';

export const formatCount = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export const singular = (kind: Kind): string => kind.slice(0, -1);

export const countEntries = (servers: readonly ServerReport[], kind: Kind): number =>
  servers.flatMap((server) => server[kind]).length;

/** Such as `3 tools, 1 resource, 0 prompts`. Skills are counted where there are any. */
export function summarize(servers: readonly ServerReport[]): string {
  const counts = KINDS.map((kind) => formatCount(countEntries(servers, kind), singular(kind)));
  const skills = servers.flatMap((server) => server.skills).length;
  return [...counts, ...(skills > 0 ? [formatCount(skills, 'skill')] : [])].join(', ');
}

/** Renders a table, or `''` if it has no rows. An empty column is left out. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const all = [head, ...rows];
  const columns = [...head.keys()].filter((column) => rows.some((row) => row[column]));
  const widths = head.map((_, column) => Math.max(...all.map((row) => row[column]!.length)));
  const renderRow = (row: readonly string[]): string =>
    columns.map((column) => row[column]!.padEnd(widths[column]!)).join('  ');
  return all.map((row) => renderRow(row).trimEnd()).join('\n');
}

/** Renders a list with a heading, or `''` if it has no items. */
export const list = (heading: string, items: readonly string[]): string =>
  items.length === 0 ? '' : [`${heading}:`, ...items.map((item) => `  - ${item}`)].join('\n');

export const paragraphs = (parts: readonly string[]): string => parts.filter(Boolean).join('\n\n');
