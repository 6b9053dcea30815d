import type { Catalog, CheckedCatalog, FeatureCheck, Tool } from '../catalog/catalog.interface.js';
import { cannotExpose } from '../catalog/discover.js';
import type { BootProblem } from '../common/configuration.error.js';
import { getJobOptions } from '../interfaces/job.interface.js';
import { hasStepBeforeHandlers } from '../nest/before-handler.js';

const NO_HOOK =
  'this version of Nest does not show when a handler starts, which `task` needs. Upgrade nestjs-mcp-controllers, or remove `task`.';

/** Finds the boot problems and warnings for tools that have the `task` option. */
export const checkTasks: FeatureCheck = (catalog, { store, isSecretRandom }) => {
  const tools = [...catalog.tools.values()].filter(({ options }) => options.task);
  return {
    problems: tools.flatMap((tool) => checkJob(tool, catalog)),
    warnings: (store && isSecretRandom ? tools : []).map((entry) => ({
      kind: 'task-needs-secret',
      entry,
      text: 'its tasks are unknown to other replicas and after a restart. Set one `confirmation.secret` for all.',
    })),
  };
};

function checkJob(tool: Tool, catalog: CheckedCatalog): BootProblem[] {
  const job = getJobOptions(tool.options);
  return (['status', 'cancel'] as const).flatMap((role) => {
    const name = job?.[role];
    const fault = name && findJobToolFault(role, name, catalog);
    return fault ? cannotExpose(tool, `\`task.${role}\` names "${name}", ${fault}`) : [];
  });
}

/** Says why a tool cannot be a job's status or cancel tool, as the end of a boot error. */
function findJobToolFault(
  role: 'status' | 'cancel',
  name: string,
  catalog: CheckedCatalog,
): string | undefined {
  const tool = catalog.tools.get(name);
  if (!tool && !catalog.withheld.has(name))
    return 'which is not a tool of this server. Expose that route, or mend the name.';
  if (role === 'status' && !tool?.info.readOnlyHint)
    return 'which is not read-only, though every poll calls it. Name a tool that has `readOnlyHint`.';
  if (tool?.options.confirm)
    return 'which has `confirm`, and nobody can be asked there. Remove its `confirm`.';
  return tool?.options.task ? 'which has a `task` itself. Remove its `task`.' : undefined;
}

/** A background task starts when its handler does, which needs our hook into Nest's router. */
export function checkHandlerHook({ tools }: Catalog): BootProblem[] {
  return [...tools.values()]
    .filter(({ options }) => options.task && !getJobOptions(options) && !hasStepBeforeHandlers())
    .map((tool) => cannotExpose(tool, NO_HOOK));
}
