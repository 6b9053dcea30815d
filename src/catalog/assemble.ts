import type { BootProblem } from '../common/configuration.error.js';
import { deepFreeze } from '../common/objects.js';
import { serverProblem, type Settings } from '../options/settings.js';
import { listBuiltInNames, listPinnedNames } from './built-in-names.js';
import type { Catalog, Entry, Prompt, Resource, Skill, Tool } from './catalog.interface.js';
import { cannotExpose, type Candidate } from './discover.js';

const getName = ({ info }: Entry): string => info.name;

const sharedWith = (label: string, what: string, key: string): string =>
  `${label} has the ${what} "${key}" too. Give one of them another \`${what}\`.`;

/**
 * Checks the names of candidates that failed to build, so that one boot also reports their clashes.
 */
export function checkUnbuiltNames(
  unbuilt: readonly Candidate[],
  entries: readonly Entry[],
): BootProblem[] {
  const labels = new Map(entries.map((one) => [`${one.kind} ${getName(one)}`, one.label]));
  return unbuilt.flatMap((candidate) => {
    const { name } = candidate.options;
    if (typeof name !== 'string' || !name) return [];
    const key = `${candidate.kind} ${name}`;
    const other = labels.get(key);
    if (other) return cannotExpose(candidate, sharedWith(other, 'name', name));
    labels.set(key, candidate.label);
    return [];
  });
}

/** Sorts a server's entries into its catalog, and reports those that share a name or a URI. */
export function assemble(
  all: readonly Entry[],
  skills: ReadonlyMap<string, Skill>,
  settings: Settings,
  problems: BootProblem[],
): Omit<Catalog, 'skipped' | 'warnings'> {
  const sorted = all.toSorted((a, b) =>
    getName(a) < getName(b) ? -1 : Number(getName(a) > getName(b)),
  );
  const index = <T extends Entry>(kind: string, what: string, getKey: (one: T) => string) => {
    const byKey = new Map<string, T>();
    for (const one of sorted.filter((entry) => entry.kind === kind) as T[]) {
      const other = byKey.get(getKey(one));
      if (other) problems.push(cannotExpose(one, sharedWith(other.label, what, getKey(one))));
      else byKey.set(getKey(one), one);
    }
    return byKey;
  };
  const tools = index<Tool>('tool', 'name', getName);
  const resources = index<Resource>('resource', 'name', getName);
  const prompts = index<Prompt>('prompt', 'name', getName);
  index<Resource>('resource', 'uri', ({ info }) => (info.uri ?? info.uriTemplate)!);

  const builtIns = listBuiltInNames(settings, [...tools.values()]);
  for (const [name, option] of builtIns) {
    const clause = `\`${option}\` adds a built-in tool that has the name "${name}" too. Give this one another \`name\`.`;
    if (tools.has(name)) problems.push(cannotExpose(tools.get(name)!, clause));
  }
  // Skip this if a tool failed to build: it is missing here, and would be reported twice.
  const unknown = problems.some(({ code }) => code === 'entry')
    ? []
    : listPinnedNames(settings).filter((name) => !tools.has(name) && !builtIns.has(name));
  for (const name of unknown) {
    const text = `\`search.pinned\` names "${name}", which is not a tool of this server. \`nestjs-mcp inspect\` lists the names.`;
    problems.push(serverProblem(settings.id, 'options', text));
  }

  const withheld = new Map(
    [...tools].filter(([, { info }]) => settings.readOnly && !info.readOnlyHint),
  );
  for (const name of withheld.keys()) tools.delete(name);
  for (const byName of [tools, resources, prompts]) {
    [...byName.values()].forEach((entry, position) => (entry.position = position));
  }
  const entries = [...tools.values(), ...resources.values(), ...prompts.values()];
  for (const one of [...resources.values(), ...prompts.values()]) linkTwins(one, entries);

  const listInfos = <T extends Entry | Skill>(byName: ReadonlyMap<string, T>): T['info'][] =>
    [...byName.values()].map(({ info }) => info);
  const infos = deepFreeze({
    tools: listInfos(tools),
    resources: listInfos(resources),
    prompts: listInfos(prompts),
    skills: listInfos(skills),
  });
  return { tools, resources, prompts, skills, entries, infos, withheld, builtIns };
}

function linkTwins(entry: Entry, entries: readonly Entry[]): void {
  const { type, methodName } = entry.target.route;
  for (const other of entries) {
    const isSame = other.target.route.type === type && other.target.route.methodName === methodName;
    if (!isSame || other.kind === entry.kind || entry.twins.includes(other)) continue;
    entry.twins.push(other);
    other.twins.push(entry);
  }
}
