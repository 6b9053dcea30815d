import { collectProblems, type BootProblem } from '../../common/configuration.error.js';
import { omitUndefined } from '../../common/objects.js';
import type { McpRouteRule } from '../../interfaces/route-rule.interface.js';
import type { McpToolOptions } from '../../interfaces/tool-options.interface.js';
import type { Route } from '../../nest/routes.js';
import { serverProblem, type Settings } from '../../options/settings.js';
import type { Entry, SkippedRoute } from '../catalog.interface.js';
import { cannotExpose, isToolForMethod, type Candidate, type Discovery } from '../discover.js';
import type { EntryBuilder } from '../entry-builder.js';
import { defaultTitle, nameRoutes, ruleDefaults } from './route-defaults.js';
import { selectRoutes } from './select-routes.js';

function toCandidate(route: Route, options: McpToolOptions): Candidate {
  const { type, methodName } = route;
  const label = `${type.name}.${methodName}`;
  return { kind: 'tool', type, methodName, label, options, route, owner: { kind: 'controller' } };
}

/** The tools that one server's `routeTools()` rules select. */
export class RuleTools {
  readonly skipped: SkippedRoute[] = [];
  private readonly selected = new Map<Route, McpToolOptions>();

  constructor(
    private readonly settings: Settings,
    private readonly builder: EntryBuilder,
    private readonly problems: BootProblem[],
  ) {}

  /** Runs the rules. Where two select a route, the options of the first win. */
  async select(): Promise<void> {
    const { id, tools = [] } = this.settings;
    for (const item of tools) {
      if (typeof item === 'function' || !('rule' in item)) continue;
      const select = () => selectRoutes(item.rule as McpRouteRule, this.builder.app);
      const routes = await collectProblems(this.problems, select, (text) =>
        serverProblem(id, 'entry', text),
      );
      for (const { route, options } of routes ?? [])
        this.selected.set(route, { ...options, ...this.selected.get(route) });
    }
  }

  /**
   * Merges each selected route that also has `@McpTool()` or `routeTool()` into that one tool,
   * whose options win. A decorator's `omit` and `confirm` thus apply even where discovery is off.
   */
  mergeInto(candidates: Candidate[], discovery: Discovery): void {
    const merged = new Set<Candidate>();
    for (const [route, options] of this.selected) {
      const { type, methodName } = route;
      const index = candidates.findIndex((one) => isToolForMethod(one, type, methodName));
      const declared =
        candidates[index] ?? discovery.findDecorator(type, methodName, this.settings.id);
      if (!declared) continue;
      this.selected.delete(route);
      if (merged.has(declared)) continue;
      const own = { ...ruleDefaults(route), ...options, ...omitUndefined(declared.options) };
      const candidate = { ...declared, options: own };
      merged.add(candidate);
      candidates[index < 0 ? candidates.length : index] = candidate;
    }
  }

  /** Builds tools for the remaining routes, with names that are not in `taken`. */
  async build(taken: readonly string[]): Promise<Entry[]> {
    const given = [...this.selected.values()].flatMap(({ name }) => name ?? []);
    const unnamed = [...this.selected].flatMap(([route, { name }]) => (name ? [] : route));
    const names = nameRoutes(unnamed, [...taken, ...given]);
    const entries: Entry[] = [];
    for (const [route, options] of this.selected) {
      // Derive the title from the given name only. A generated name may end in a hash.
      const made = { name: names.get(route), title: defaultTitle(route, options.name) };
      const candidate = toCandidate(route, { ...made, ...ruleDefaults(route), ...options });
      const found: BootProblem[] = [];
      const build = () => this.builder.build(candidate);
      entries.push(
        ...((await collectProblems(found, build, (clause) => cannotExpose(candidate, clause))) ??
          []),
      );
      if (found.length === 0) continue;
      // If the route fails even with no options, skip it. Otherwise the options are wrong: stop the
      // boot.
      const reason = await this.findObstacle(route);
      if (reason) this.skipped.push({ route, reason });
      else this.problems.push(...found);
    }
    return entries;
  }

  private async findObstacle(route: Route): Promise<string> {
    const found: BootProblem[] = [];
    const build = () => this.builder.build(toCandidate(route, { name: 'trial' }));
    await collectProblems(found, build, (message) => ({ code: 'entry', message }));
    return found.map(({ message }) => message).join(' ');
  }
}
