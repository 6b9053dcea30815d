import { isRecord } from '../../common/objects.js';
import type {
  EntryReport,
  Exposure,
  Report,
  SkillExposure,
  SkillReport,
  ToolReport,
} from '../report.interface.js';
import { SNAPSHOT_FORMAT, type Snapshot } from './snapshot.interface.js';

/** Sorts keys and `required`, so that moving a property in a DTO changes nothing. */
export function inOrder<T>(value: T, key?: string): T {
  if (Array.isArray(value)) {
    const items = value.map((item) => inOrder(item));
    return (key === 'required' ? items.sort((a, b) => (a < b ? -1 : 1)) : items) as T;
  }
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((one) => [one, inOrder(value[one], one)])) as T;
}

// These say where the code is, or are derived from other fields, so agents do not depend on them.
const NOT_KEPT = new Set<string>([
  'name',
  'handler',
  'middleware',
  'schemaBytes',
  'unguarded',
  'warnings',
] satisfies (keyof ToolReport)[]);

function pickExposure(entry: EntryReport): Exposure {
  const kept = Object.entries(entry).filter(([key]) => !NOT_KEPT.has(key));
  return Object.fromEntries(kept.map(([key, value]) => [key, inOrder(value)])) as Exposure;
}

const byName = (entries: readonly EntryReport[]): Record<string, Exposure> =>
  Object.fromEntries(entries.map((entry) => [entry.name, pickExposure(entry)]));

const skillsByName = (skills: readonly SkillReport[]): Record<string, SkillExposure> =>
  Object.fromEntries(
    skills.map(({ name, frontMatter, files }) => [name, inOrder({ frontMatter, files })]),
  );

export function takeSnapshot({ source, servers }: Report): Snapshot {
  const entries = servers.map((server) => [
    server.id,
    {
      path: server.path,
      authorizer: server.authorizer,
      visibilityGuards: server.visibilityGuards ?? [],
      options: inOrder(server.options),
      tools: byName(server.tools),
      resources: byName(server.resources),
      prompts: byName(server.prompts),
      ...(server.skills.length > 0 && { skills: skillsByName(server.skills) }),
    },
  ]);
  return { formatVersion: SNAPSHOT_FORMAT, source, servers: Object.fromEntries(entries) };
}
