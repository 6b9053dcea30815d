import type { AppView, Catalog } from '../../catalog/catalog.interface.js';
import { planBoot, type PlannedServer } from '../../catalog/plan-boot.js';
import { getClassName } from '../../common/classes.js';
import { throwIfProblems, type BootProblem } from '../../common/configuration.error.js';
import { findAuthorizers } from '../../module/authorizer.provider.js';
import { FEATURE_CHECKS, loadSkills, loadSourceTypes } from '../../module/features.js';
import { findHost } from '../../module/server-host.js';
import { SERVER_ID, SERVER_OPTIONS } from '../../module/tokens.js';
import { readVisibilityGuards } from '../../module/visibility-guards.provider.js';
import {
  findProviders,
  getInstance,
  readAppInternals,
  isPlainValue,
  getHostModule,
  describeProvider,
  findModuleProvider,
  type ModuleRecord,
} from '../../nest/container.js';
import type { McpServerOptions } from '../../options/server-options.interface.js';
import { resolveSettings, type Settings } from '../../options/settings.js';
import { CommandError, EXIT } from '../command.js';
import type { LoadedApp } from './load-app.js';
import { viewApp } from './view-app.js';

export interface ServerView extends PlannedServer {
  readonly authorizer: string | null;
  readonly visibilityGuards: readonly string[];
  /** False for `forRootAsync()` in preview mode, where the settings are placeholders. */
  readonly isKnown: boolean;
  /** A disabled server has none. */
  readonly catalog?: Catalog | undefined;
}

interface Servers {
  readonly view: AppView;
  readonly servers: readonly ServerView[];
}

function readServer(module: ModuleRecord, index: number, { app, source }: LoadedApp): ServerView {
  const id = getInstance(findModuleProvider(module, SERVER_ID)!) as string;
  const options = findModuleProvider(module, SERVER_OPTIONS)!;
  const authorizers = findAuthorizers(id, module, readAppInternals(app).modules);
  const authorizer = authorizers[0] ? describeProvider(authorizers[0]) : null;
  const isKnown = source === 'app' || isPlainValue(options);
  // Placeholders that cause no problem or warning that the real settings might not.
  const standIns = {
    path: `/-/unknown/${index}`,
    sessions: true,
    allowUnauthenticated: !authorizer,
  };
  const settings = resolveSettings(
    id,
    isKnown ? (getInstance(options) as McpServerOptions) : standIns,
  );
  const visibilityGuards = readVisibilityGuards(module).map(getClassName);
  return { settings, authorizer, authorizers, visibilityGuards, isKnown };
}

/** The catalogs of a running app, or those that an app in preview mode would have. */
export async function readServers(loaded: LoadedApp): Promise<Servers> {
  const view = viewApp(loaded);
  const found = findProviders(view.modules, (token) => token === SERVER_ID).map((one, index) =>
    readServer(getHostModule(one), index, loaded),
  );
  const servers = await loadSourceTypes(found, view);
  if (servers.length === 0) {
    throw new CommandError(
      'The app does not import McpModule.forRoot(). Add it, or pass the file of the root module.',
      EXIT.app,
    );
  }

  const host = loaded.source === 'app' ? findHost(loaded.app) : undefined;
  const plan = host ? undefined : await planBoot(view, servers, FEATURE_CHECKS, loadSkills);
  // A factory that did not run may list the tools.
  const mayBeFilled = ({ code, server }: BootProblem): boolean =>
    code === 'empty-server' && servers.some((one) => one.settings.id === server && !one.isKnown);
  throwIfProblems(plan?.problems.filter((problem) => !mayBeFilled(problem)) ?? []);
  const findCatalog = ({ id }: Settings) =>
    plan ? plan.catalogs.get(id) : host!.find(id)?.server.catalog;
  return { view, servers: servers.map((one) => ({ ...one, catalog: findCatalog(one.settings) })) };
}
