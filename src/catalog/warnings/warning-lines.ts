import type { BootWarning, Catalog, SkippedRoute } from '../catalog.interface.js';

const NAMES_SHOWN = 3;
const SEE_ALL = '`nestjs-mcp inspect` lists them all.';

function someOf(names: readonly string[]): string {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function lineOf(warnings: readonly BootWarning[]): string {
  const { entry, text } = warnings[0]!;
  if (!entry) return warnings.map((one) => one.text).join(' ');
  const first = `${entry.info.name} (${entry.label}): ${text}`;
  if (warnings.length === 1) return `MCP ${entry.kind} ${first}`;
  const names = [...new Set(warnings.map((one) => one.entry!.info.name))];
  const subjects =
    names.length === 1 ? `the MCP ${entry.kind}` : `${names.length} MCP ${entry.kind}s:`;
  return `${warnings.length} warnings of one kind for ${subjects} ${someOf(names)}. The first is for ${first} ${SEE_ALL}`;
}

function skippedLine(skipped: readonly SkippedRoute[]): string {
  const labels = skipped.map(({ route }) => `${route.type.name}.${route.methodName}`);
  const { reason } = skipped[0]!;
  if (skipped.length === 1) return `routeTools() skipped ${labels[0]}: ${reason}`;
  return `routeTools() skipped ${skipped.length} routes that cannot be tools: ${someOf(labels)}. Of ${labels[0]}: ${reason} ${SEE_ALL}`;
}

/** What the boot logs of a catalog: one line for each kind of warning, so that each gets read. */
export function warningLines({ warnings, skipped }: Catalog): string[] {
  const kinds = [...new Set(warnings.map(({ kind }) => kind))];
  const lines = kinds.map((kind) => lineOf(warnings.filter((one) => one.kind === kind)));
  return skipped.length > 0 ? [skippedLine(skipped), ...lines] : lines;
}
