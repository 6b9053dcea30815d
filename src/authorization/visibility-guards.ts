import type { AppView, Catalog, Entry } from '../catalog/catalog.interface.js';
import { getClassName } from '../common/classes.js';
import { logError } from '../common/log-error.js';
import { TIMED_OUT, within } from '../common/within.js';
import { createGuardMatcher, type CoveringGuard, type Guard } from '../nest/covering-guards.js';
import { runGuard, getRefusalStatus } from '../nest/guards.js';
import type { Providers } from '../nest/providers.js';
import { serverError, type Settings } from '../options/settings.js';
import type { Sender } from './caller.js';
import type { Grant, VisibilityCheck } from './grant.js';
import { createGuardViewFactory } from './guard-view.js';

/**
 * Limits concurrency, so that guards that query a database do not exhaust its pool on a long list.
 */
const ENTRIES_AT_ONCE = 16;

export type VisibilityCheckFactory = (sender: Sender, grant: Grant) => VisibilityCheck;

/**
 * Works out at boot which visibility guards apply to each entry, and returns a factory of screens.
 */
export function prepareVisibilityChecks(
  guards: readonly Guard[],
  { settings, catalog, providers }: { settings: Settings; catalog: Catalog; providers: Providers },
  { config, routes }: AppView,
): VisibilityCheckFactory {
  const findGuards = createGuardMatcher(guards, providers, config);
  const covered = new Map<Entry, CoveringGuard[]>();
  for (const entry of catalog.entries) {
    const { owner, target } = entry;
    const own = findGuards(target.route, owner.kind === 'provider' ? owner.provider : undefined);
    if (own.length > 0) covered.set(entry, own);
  }

  const uses = [...covered.values(), ...routes.routes.map((route) => findGuards(route))].flat();
  const unused = guards.filter((guard) => !uses.some((use) => use.guard === guard));
  if (unused.length > 0) {
    throw serverError(
      settings.id,
      unused.map(
        (guard) =>
          `\`visibilityGuards\` names ${getClassName(guard)}, which guards no route and so would hide nothing. Name the very class that @UseGuards(), APP_GUARD or useGlobalGuards() has.`,
      ),
    );
  }
  return (sender, grant) => new GuardVisibilityCheck(covered, sender, grant, settings);
}

/** The guards' verdicts for one MCP request. */
class GuardVisibilityCheck implements VisibilityCheck {
  private readonly checks = new Map<Entry, Promise<void>>();
  private readonly passed = new Set<Entry>();
  private readonly refused = new Set<Entry>();
  private newView: ReturnType<typeof createGuardViewFactory> | undefined;
  private hasLogged = false;

  constructor(
    private readonly covered: ReadonlyMap<Entry, readonly CoveringGuard[]>,
    private readonly sender: Sender,
    private readonly grant: Grant,
    private readonly settings: Settings,
  ) {}

  passes(entry: Entry): boolean {
    return this.passed.has(entry) || !this.covered.has(entry);
  }

  refuses(entry: Entry): boolean {
    return this.refused.has(entry);
  }

  async check(entries: readonly Entry[]): Promise<void> {
    const open = entries.filter((entry) => !this.passes(entry));
    if (open.length === 0) return;
    const { timeoutMs } = this.settings.limits;
    const work = async (): Promise<void> => {
      for (let entry; !this.sender.cancellation.reason && (entry = open.pop());) {
        if (!this.checks.has(entry)) this.checks.set(entry, this.run(entry));
        await this.checks.get(entry);
      }
    };
    const workers = Array.from({ length: Math.min(ENTRIES_AT_ONCE, open.length) }, work);
    if ((await within(timeoutMs, Promise.all(workers))) === TIMED_OUT) {
      open.length = 0;
      this.log(
        '`visibilityGuards` hid the entries that they had not passed',
        `limits.timeoutMs (${timeoutMs}) ran out.`,
      );
    }
  }

  private async run(entry: Entry): Promise<void> {
    const { type, handler } = entry.target.route;
    const view = (this.newView ??= createGuardViewFactory(
      this.sender,
      this.grant,
      this.settings,
    ))();
    for (const { guard, resolve } of this.covered.get(entry)!) {
      try {
        if (!(await runGuard(await resolve(view[0]), view, type, handler as () => unknown)))
          return void this.refused.add(entry);
      } catch (error) {
        if (getRefusalStatus(error)) return void this.refused.add(entry);
        return this.log(
          `The visibility guard ${getClassName(guard)} failed, which hides ${entry.label}`,
          error,
        );
      }
    }
    this.passed.add(entry);
  }

  /** Logs once for each request, because a broken guard fails for every entry of a list. */
  private log(what: string, error: unknown): void {
    if (!this.hasLogged) logError(what, error);
    this.hasLogged = true;
  }
}
