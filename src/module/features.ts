// Names every feature that joins a call. A new one gets a folder of its own, and a line or two here.

import { checkApproval } from '../approval/check-approval.js';
import { findBudget, FitToBudget } from '../budget/fit-to-budget.step.js';
import type { AppView, FeatureCheck, SkillReader } from '../catalog/catalog.interface.js';
import type { PlannedServer } from '../catalog/plan-boot.js';
import type { BootProblem } from '../common/configuration.error.js';
import { checkFiles } from '../files/check-files.js';
import { bindArguments } from '../invocation/bind-arguments.step.js';
import type { FeatureParts } from '../invocation/feature.interface.js';
import { reportCall } from '../invocation/report-call.step.js';
import type { Server } from '../invocation/server.interface.js';
import { listControllers } from '../nest/container.js';
import type { LoginServer } from '../login/login-server.js';
import { checkPaging } from '../paging/check-paging.js';
import { checkHandlerHook, checkTasks } from '../tasks/check-tasks.js';

/** Each feature's check of a catalog. Both the boot and the CLI run these. */
export const FEATURE_CHECKS: readonly FeatureCheck[] = [
  checkApproval,
  checkFiles,
  checkPaging,
  checkTasks,
];

/** Skills are part of the catalog, so the boot and the command both read them before all else. */
export const loadSkills: SkillReader = async (settings, resources, problems) =>
  settings.skills?.length
    ? (await import('../skills/read-skills.js')).readSkills(settings, resources, problems)
    : new Map();

/** Reads each server's `types` option, which its catalog needs. */
export function loadSourceTypes<Planned extends PlannedServer>(
  servers: readonly Planned[],
  { modules }: AppView,
): Promise<Planned[]> {
  const load = async (server: Planned): Promise<Planned> => {
    if (!server.settings.types || !server.settings.enabled) return server;
    const { readRecoveredTypes } = await import('../types/recovered-types.js');
    return {
      ...server,
      findSourceTypes: readRecoveredTypes(server.settings, listControllers(modules)),
    };
  };
  return Promise.all(servers.map(load));
}

/** Loads the features that a server uses, and no others, and chooses the steps for each tool. */
export async function loadFeatures(
  parts: FeatureParts,
  login: LoginServer | undefined,
  problems: BootProblem[],
): Promise<Pick<Server, 'features' | 'steps' | 'builtInTools'>> {
  const tools = [...parts.catalog.tools.values()];
  problems.push(...checkHandlerHook(parts.catalog));

  const tasks = tools.some(({ options }) => options.task)
    ? new (await import('../tasks/tasks.feature.js')).TasksFeature(parts)
    : undefined;
  const files = tools.some(({ signature }) => signature.takesFiles)
    ? new (await import('../files/files.feature.js')).FilesFeature(parts)
    : undefined;
  const approval = tools.some(({ options }) => options.confirm)
    ? new (await import('../approval/approval.feature.js')).ApprovalFeature(parts)
    : undefined;
  const isAgentConnected = async (id: string): Promise<boolean> =>
    Boolean(await login?.connections.find(id));
  const downloads = tools.some((tool) => findBudget(tool, parts.settings))
    ? new (await import('../downloads/downloads.feature.js')).DownloadsFeature(
        parts,
        isAgentConnected,
      )
    : undefined;
  const skills =
    parts.catalog.skills.size > 0
      ? new (await import('../skills/skills.feature.js')).SkillsFeature(parts)
      : undefined;

  // A call passes these from the top down, and its result comes back from the bottom up.
  const steps = [
    tasks?.runInBackground,
    reportCall,
    new FitToBudget(),
    downloads?.offerDownload,
    tasks?.followJob,
    bindArguments,
    files?.sendFiles,
    approval?.requireApproval,
  ].filter((step) => step !== undefined);

  return {
    features: [tasks, files, approval, downloads, skills].filter(
      (feature) => feature !== undefined,
    ),
    steps: new Map(tools.map((tool) => [tool, steps.filter((step) => step.appliesTo(tool))])),
    builtInTools:
      parts.catalog.builtIns.size > 0
        ? await (await import('./built-in-tools.js')).loadBuiltInTools(parts)
        : new Map(),
  };
}
