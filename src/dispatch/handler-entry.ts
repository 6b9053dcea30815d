import type { ModulesContainer } from '@nestjs/core';
import { declarationsOf } from '../decorators/declaration.js';
import type { RuleDefinition } from '../decorators/definitions.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import { addStepBeforeHandlers } from '../nest/before-handler.js';
import { controllersOf, providerClassesOf } from '../nest/container.js';
import type { Settings } from '../options/settings.js';
import { dispatchOf, type Dispatch } from './dispatch.js';

/** The options that must know the moment at which a handler is entered, after its pipes. */
const NEED_ENTRY = ['task', 'failedIf'] as const;

/**
 * Has Nest show when a call enters its handler. That must be set up before Nest mounts its routes,
 * when there is no catalog yet. An app with no option that needs it is left as it is.
 */
export function watchHandlerEntry(modules: ModulesContainer, servers: readonly Settings[]): void {
  const classes = [...controllersOf(modules), ...providerClassesOf(modules).map(([type]) => type)];
  const isNeeded =
    servers.some(({ tools }) => tools?.some(mayNeedEntry)) ||
    classes.some((type) => declarationsOf(type).some(mayNeedEntry));
  if (!isNeeded) return;
  addStepBeforeHandlers((request) => {
    const dispatch = dispatchOf(request);
    return dispatch && (() => enterHandler(dispatch));
  });
}

async function enterHandler(dispatch: Dispatch): Promise<void> {
  await dispatch.beforeHandler?.();
  dispatch.hasEnteredHandler = true;
}

/** For a decorator's use or an item of `tools`. A rule's `options` has yet to run, so it counts. */
function mayNeedEntry(tool: object): boolean {
  const { options, rule } = tool as Partial<RuleDefinition> & { options?: McpToolOptions };
  return Boolean(rule?.options) || NEED_ENTRY.some((name) => options?.[name]);
}
