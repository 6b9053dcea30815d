import type { ModulesContainer } from '@nestjs/core';
import { cannotExpose } from '../catalog/discover.js';
import { jobOf } from '../catalog/jobs.js';
import type { BootProblem } from '../common/configuration.error.js';
import { declarationsOf } from '../decorators/declaration.js';
import type { RuleDefinition } from '../decorators/definitions.js';
import { dispatchOf } from '../dispatch/dispatch.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import type { Server } from '../invocation/server.interface.js';
import type { ServerTasks } from '../invocation/task-hooks.interface.js';
import { addStepBeforeHandlers, hasStepBeforeHandlers } from '../nest/before-handler.js';
import { controllersOf, providerClassesOf } from '../nest/container.js';
import type { Settings } from '../options/settings.js';
import { lacksRecords, recordsOf } from '../store/records-of.js';

const NO_STEP =
  'this version of Nest does not show when a handler starts, which `task` needs. Upgrade nestjs-mcp-controllers, or remove `task`.';

/** For a decorator's use or an item of `tools`. A rule's `options` has yet to run, so it counts. */
function mayBeTask(tool: object): boolean {
  const { options, rule } = tool as Partial<RuleDefinition> & { options?: McpToolOptions };
  return Boolean(options?.task || rule?.options);
}

/**
 * A task begins where its handler is entered. Nest must be told to show that before it mounts its
 * routes, when there is no catalog yet. An app that cannot have a task is left as it is.
 */
export function watchHandlersIfTasks(
  modules: ModulesContainer,
  servers: readonly Settings[],
): void {
  const classes = [...controllersOf(modules), ...providerClassesOf(modules).map(([type]) => type)];
  const isNeeded =
    servers.some(({ tools }) => tools?.some(mayBeTask)) ||
    classes.some((type) => declarationsOf(type).some(mayBeTask));
  if (isNeeded) addStepBeforeHandlers((request) => dispatchOf(request)?.client?.beforeHandler);
}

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
