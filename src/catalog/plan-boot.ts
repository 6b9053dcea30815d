import { createSignatureCache } from '../arguments/signature/signature-context.js';
import { attempt, type BootProblem } from '../common/configuration.error.js';
import type { ProviderRecord } from '../nest/container.js';
import { serverProblem, type Settings } from '../options/settings.js';
import { assemble } from './assemble.js';
import type { AppView, Catalog, Entry, Located } from './catalog.interface.js';
import { checkAccess, checkServerIds, checkServers, emptyServer } from './check-servers.js';
import { describePrompt } from './describe-prompt.js';
import { describeResource } from './describe-resource.js';
import { describeTool } from './describe-tool.js';
import { cannotExpose, Discovery, type Candidate } from './discover.js';
import { serverWarnings, toolWarnings } from './host-warnings.js';
import { locate } from './locate.js';

export interface PlannedServer {
  readonly settings: Settings;
  /** Every provider that could be its authorizer. */
  readonly authorizers: readonly ProviderRecord[];
}

export interface BootPlan {
  /** By id, for each enabled server. */
  readonly catalogs: Map<string, Catalog>;
  readonly problems: BootProblem[];
  readonly warnings: string[];
}

/** What the app's servers expose, and all that is wrong with them. The boot and the command share it. */
export async function planBoot(app: AppView, servers: readonly PlannedServer[]): Promise<BootPlan> {
  const discovery = new Discovery(app.modules);
  const cache = createSignatureCache();
  const all = servers.map(({ settings }) => settings);
  const enabled = servers.filter(({ settings }) => settings.enabled);
  const problems = [...checkServers(all, app), ...checkServerIds(discovery.decorated, all)];
  const warnings: string[] = [];
  const catalogs = new Map<string, Catalog>();
  let privateId = 0;
  for (const { settings } of enabled) app.routes.addEndpoint(settings.path);

  const describe = (located: Located): Promise<Entry> | Entry =>
    located.kind === 'resource'
      ? describeResource(located, cache)
      : (located.kind === 'tool' ? describeTool : describePrompt)(located, app, cache);

  for (const { settings, authorizers } of enabled) {
    const candidates = discovery.candidatesFor(settings, problems);
    const entries: Entry[] = [];
    for (const candidate of withoutRepeats(candidates, problems)) {
      const build = async (): Promise<void> => {
        for (const one of locate(candidate, app, ++privateId)) entries.push(await describe(one));
      };
      await attempt(problems, build, (clause) => cannotExpose(candidate, clause));
    }

    const catalog = assemble(entries, settings, problems);
    if (catalog.entries.length === 0 && entries.length >= candidates.length) {
      problems.push(
        serverProblem(settings.id, 'empty-server', emptyServer(settings, entries.length)),
      );
    }
    problems.push(...checkAccess(settings, authorizers));
    for (const tool of catalog.tools.values()) {
      const about = `MCP tool ${tool.info.name} (${tool.label})`;
      warnings.push(...toolWarnings(tool, settings).map((warning) => `${about}: ${warning}`));
    }
    warnings.push(...serverWarnings(catalog.tools.size, settings));
    catalogs.set(settings.id, catalog);
  }
  return { catalogs, problems, warnings };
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
