import { collectProblems, type BootProblem } from '../common/configuration.error.js';
import type { ProviderRecord } from '../nest/container.js';
import { serverProblem, type Settings } from '../options/settings.js';
import { assemble, checkUnbuiltNames } from './assemble.js';
import type {
  AppView,
  Catalog,
  CheckedCatalog,
  Entry,
  FeatureCheck,
  Resource,
  SkillReader,
} from './catalog.interface.js';
import { checkAccess, checkServerIds, checkServers, emptyServer } from './check-servers.js';
import { cannotExpose, Discovery, type Candidate } from './discover.js';
import { EntryBuilder } from './entry-builder.js';
import { applyResultOptions } from './result-options.js';
import { RuleTools } from './rules/rule-tools.js';
import { findWarnings } from './warnings/find-warnings.js';
import { findSkippedMiddleware } from './warnings/skipped-middleware.js';
import { findUncoveredHandlers } from './warnings/uncovered-handlers.js';
import { findGuardHeaders, mergeHeaderWarnings } from './warnings/unsent-headers.js';

export interface PlannedServer {
  readonly settings: Settings;
  /** Every provider that could be its authorizer. */
  readonly authorizers: readonly ProviderRecord[];
  readonly findSourceTypes?: AppView['findSourceTypes'];
}

export interface BootPlan {
  /** By id, for each enabled server. */
  readonly catalogs: Map<string, Catalog>;
  readonly problems: BootProblem[];
}

/** Builds each server's catalog and collects all problems. Both the boot and the CLI use it. */
export async function planBoot(
  app: AppView,
  servers: readonly PlannedServer[],
  featureChecks: readonly FeatureCheck[] = [],
  readSkills: SkillReader = async () => new Map(),
): Promise<BootPlan> {
  const discovery = new Discovery(app.modules);
  const builder = new EntryBuilder(app);
  const all = servers.map(({ settings }) => settings);
  const enabled = servers.filter(({ settings }) => settings.enabled);
  const problems = [...checkServers(all, app), ...checkServerIds(discovery.decorated, all)];
  const catalogs = new Map<string, Catalog>();
  for (const { settings } of enabled) app.routes.addEndpoint(settings.path);

  for (const { settings, authorizers, findSourceTypes } of enabled) {
    const ownBuilder = findSourceTypes ? builder.withSourceTypes(findSourceTypes) : builder;
    const catalog = await planCatalog(settings, discovery, ownBuilder, readSkills, problems);
    const warnings = [
      ...findWarnings(catalog, settings),
      ...findUncoveredHandlers(catalog, settings, app),
      ...findGuardHeaders(catalog, app),
      ...findSkippedMiddleware(settings, authorizers, app),
    ];
    for (const found of featureChecks.map((check) => check(catalog, settings))) {
      problems.push(...(found.problems ?? []));
      warnings.push(...(found.warnings ?? []));
    }
    catalogs.set(settings.id, { ...catalog, warnings: mergeHeaderWarnings(warnings) });
    problems.push(...checkAccess(settings, authorizers));
  }
  return { catalogs, problems };
}

async function planCatalog(
  settings: Settings,
  discovery: Discovery,
  builder: EntryBuilder,
  readSkills: SkillReader,
  problems: BootProblem[],
): Promise<CheckedCatalog> {
  const candidates = discovery.candidatesFor(settings, problems);
  const problemsBefore = problems.length;
  const rules = new RuleTools(settings, builder, problems);
  await rules.select();
  rules.mergeInto(candidates, discovery);

  const entries: Entry[] = [];
  const unbuilt: Candidate[] = [];
  for (const candidate of withoutRepeats(candidates, problems)) {
    const build = () => builder.build(candidate);
    const built = await collectProblems(problems, build, (text) => cannotExpose(candidate, text));
    if (built) entries.push(...built);
    else unbuilt.push(candidate);
  }
  const tools = entries.filter(({ kind }) => kind === 'tool');
  entries.push(...(await rules.build(tools.map(({ info }) => info.name))));

  const resources = entries.filter(({ kind }) => kind === 'resource') as Resource[];
  const skills = await readSkills(settings, resources, problems);

  const catalog = {
    ...assemble(applyResultOptions(entries, settings), skills, settings, problems),
    skipped: rules.skipped,
  };
  problems.push(...checkUnbuiltNames(unbuilt, entries));
  if (catalog.entries.length + skills.size === 0 && problems.length === problemsBefore) {
    problems.push(
      serverProblem(settings.id, 'empty-server', emptyServer(settings, entries.length)),
    );
  }
  return catalog;
}

function withoutRepeats(candidates: readonly Candidate[], problems: BootProblem[]): Candidate[] {
  const seen = new Map<unknown, Set<string>>();
  return candidates.filter((candidate) => {
    const ofClass = seen.get(candidate.type) ?? new Set();
    const key = `${candidate.kind} ${candidate.methodName}`;
    if (!ofClass.has(key)) return seen.set(candidate.type, ofClass.add(key));
    problems.push(
      cannotExpose(candidate, 'it is selected twice. Keep one routeTool() or decorator for it.'),
    );
    return false;
  });
}
