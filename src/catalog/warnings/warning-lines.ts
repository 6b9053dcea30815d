import type { BootWarning, Catalog, SkippedRoute } from '../catalog.interface.js';

const NAMES_SHOWN = 3;
/** Show more skipped routes, because nothing else reveals that a route is missing. */
const SKIPPED_SHOWN = 10;
const SEE_ALL = '`nestjs-mcp inspect` lists them all.';

export function listSome(names: readonly string[], shown = NAMES_SHOWN): string {
  const more = names.length - shown;
  return names.slice(0, shown).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function writeLine(warnings: readonly BootWarning[]): string {
  const { entry, text } = warnings[0]!;
  if (!entry) return warnings.map((one) => one.text).join(' ');
  const names = [...new Set(warnings.map(({ entry: one }) => `${one!.info.name} (${one!.label})`))];
  const subject = names.length === 1 ? `MCP ${entry.kind}` : `${names.length} MCP ${entry.kind}s,`;
  const line = `${subject} ${listSome(names)}: `;
  if (warnings.length === 1) return line + text;
  const isSame = warnings.every((one) => one.text === text);
  return `${line}${isSame ? '' : `${warnings.length} warnings like this first one: `}${text} ${SEE_ALL}`;
}

function skippedLine(skipped: readonly SkippedRoute[]): string {
  const labels = skipped.map(({ route }) => `${route.type.name}.${route.methodName}`);
  const { reason } = skipped[0]!;
  if (skipped.length === 1) return `routeTools() skipped ${labels[0]}: ${reason}`;
  return `routeTools() skipped ${skipped.length} routes that cannot be tools: ${listSome(labels, SKIPPED_SHOWN)}. Of ${labels[0]}: ${reason} ${SEE_ALL}`;
}

/**
 * The lines that the boot logs for a catalog: one for each kind of warning, to keep the log short.
 */
export function warningLines({ warnings, skipped }: Catalog): string[] {
  const kinds = [...new Set(warnings.map(({ kind }) => kind))];
  const lines = kinds.map((kind) => writeLine(warnings.filter((one) => one.kind === kind)));
  return skipped.length > 0 ? [skippedLine(skipped), ...lines] : lines;
}
