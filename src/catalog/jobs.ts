import type { BootProblem } from '../common/configuration.error.js';
import type { McpJobOptions } from '../interfaces/job.interface.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import type { Catalog } from './catalog.interface.js';
import { cannotExpose } from './discover.js';

/** The `task` option of a tool that starts a job on the app's own queue. */
export const jobOf = ({ task }: McpToolOptions): McpJobOptions | undefined =>
  typeof task === 'object' ? task : undefined;

type Tools = Pick<Catalog, 'tools' | 'withheld'>;

export function checkJobs(catalog: Tools): BootProblem[] {
  return [...catalog.tools.values()].flatMap((tool) => {
    const job = jobOf(tool.options);
    if (!job) return [];
    return (['status', 'cancel'] as const).flatMap((role) => {
      const name = job[role];
      const fault = name === undefined ? undefined : faultOf(role, name, catalog);
      return fault ? cannotExpose(tool, `\`task.${role}\` names "${name}", ${fault}`) : [];
    });
  });
}

function faultOf(role: 'status' | 'cancel', name: string, catalog: Tools): string | undefined {
  const tool = catalog.tools.get(name);
  if (!tool && !catalog.withheld.has(name))
    return 'which is not a tool of this server. Expose that route, or mend the name.';
  if (role === 'status' && !tool?.info.readOnlyHint)
    return 'which is not read-only, though every poll calls it. Name a tool that has `readOnlyHint`.';
  if (tool?.options.confirm)
    return 'which has `confirm`, and nobody can be asked there. Remove its `confirm`.';
  return tool?.options.task ? 'which has a `task` itself. Remove its `task`.' : undefined;
}
