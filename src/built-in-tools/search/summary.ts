import type { Tool } from '../../catalog/catalog.interface.js';

/** Hosts send it to the model on every turn. */
const MAX_LENGTH = 650;
const MAX_AREA_LENGTH = 40;
const NO_AREA = /^(?:api|v\d+|[:*{].*)?$/;

/** A tool's tags, or else the first word of its path, or else its name. */
export function findAreas({ info, target }: Tool): readonly string[] {
  if (info.tags.length > 0) return info.tags;
  const segments = info.kind === 'route' ? target.route.ownPath.split(/[/{]/) : [];
  return [segments.find((segment) => !NO_AREA.test(segment)) ?? info.name];
}

/** A sentence on what these tools cover, the largest areas first. */
export function summarise(tools: readonly Tool[]): string {
  if (tools.length === 0) return 'You have no tools here.';
  const counts = new Map<string, number>();
  for (const area of tools.flatMap(findAreas)) counts.set(area, (counts.get(area) ?? 0) + 1);

  const named: string[] = [];
  let length = 0;
  for (const [area] of [...counts].sort((a, b) => b[1] - a[1])) {
    const short = Array.from(area).slice(0, MAX_AREA_LENGTH).join('');
    length += short.length + ', '.length;
    if (length > MAX_LENGTH) break;
    named.push(short);
  }
  const more = counts.size > named.length ? `, and ${counts.size - named.length} more areas` : '';
  const subject = tools.length === 1 ? 'Your 1 tool covers' : `Your ${tools.length} tools cover`;
  return `${subject}: ${named.join(', ')}${more}.`;
}
