import { cannotExpose } from '../catalog/discover.js';
import { jobOf } from '../catalog/jobs.js';
import type { BootProblem } from '../common/configuration.error.js';
import type { Server } from '../invocation/server.interface.js';
import type { ServerTasks } from '../invocation/task-hooks.interface.js';
import { hasStepBeforeHandlers } from '../nest/before-handler.js';
import { lacksRecords, recordsOf } from '../store/records-of.js';

const NO_STEP =
  'this version of Nest does not show when a handler starts, which `task` needs. Upgrade nestjs-mcp-controllers, or remove `task`.';

/** `undefined`, with nothing loaded, for a server that has no tool with `task`. */
export async function prepareTasks(
  server: Server,
  problems: BootProblem[],
): Promise<ServerTasks | undefined> {
  const tools = [...server.catalog.tools.values()].filter(({ options }) => options.task);
  const records = recordsOf(server.store);
  for (const tool of tools) {
    if (!records) problems.push(cannotExpose(tool, lacksRecords('its `task`')));
    if (!jobOf(tool.options) && !hasStepBeforeHandlers())
      problems.push(cannotExpose(tool, NO_STEP));
  }
  if (tools.length === 0 || !records) return undefined;
  const { SdkTasks } = await import('../protocol/sdk-tasks.js');
  return new SdkTasks(server, records);
}
