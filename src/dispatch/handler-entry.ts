import { BadRequestException } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { NOT_RUN } from '../common/failure.js';
import { readDeclarations } from '../decorators/declaration.js';
import type { RuleDefinition } from '../decorators/definitions.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import { addStepBeforeHandlers } from '../nest/before-handler.js';
import { listControllers, listProviderClasses } from '../nest/container.js';
import { listKeptFiles, takesUploadedFiles } from '../nest/uploads.js';
import type { Settings } from '../options/settings.js';
import { findDispatch, type Dispatch } from './dispatch.js';

/** The tool options that need to know when the pipes have passed and the handler starts. */
const NEED_ENTRY = ['task', 'failedIf'] as const;

/**
 * Hooks into Nest to learn when a call enters its handler. The hook must be installed before Nest
 * mounts its routes, so before the catalog exists. It is skipped if no tool needs it.
 */
export function watchHandlerEntry(modules: ModulesContainer, servers: readonly Settings[]): void {
  const classes = [
    ...listControllers(modules),
    ...listProviderClasses(modules).map(([type]) => type),
  ];
  const isNeeded =
    servers.some(({ tools }) => tools?.some(mayNeedEntry)) ||
    classes.some((type) => readDeclarations(type).some(mayNeedEntry)) ||
    listControllers(modules).some(takesUploadedFiles);
  if (!isNeeded) return;
  addStepBeforeHandlers((request) => {
    const dispatch = findDispatch(request);
    return dispatch && (() => enterHandler(dispatch, request));
  });
}

async function enterHandler(dispatch: Dispatch, request: unknown): Promise<void> {
  if (dispatch.bound.fileCount) refuseDroppedFiles(request, dispatch.bound.fileCount);
  await dispatch.beforeHandler?.();
  dispatch.hasEnteredHandler = true;
}

/** An interceptor's `fileFilter` may drop a file and let the request go on without it. */
function refuseDroppedFiles(request: unknown, sent: number): void {
  const kept = listKeptFiles(request).map(({ originalname }) => JSON.stringify(originalname));
  if (kept.length >= sent) return;
  const accepted = kept.length > 0 ? ` It accepts only ${kept.join(', ')}.` : '';
  throw new BadRequestException(
    `The app refused ${sent - kept.length} of ${sent} files, perhaps for their type.${accepted} ${NOT_RUN}`,
  );
}

/**
 * Takes a decorator's declaration or an item of `tools`. A rule with an `options` callback always
 * counts, because the callback has not run yet.
 */
function mayNeedEntry(tool: object): boolean {
  const { options, rule } = tool as Partial<RuleDefinition> & { options?: McpToolOptions };
  return Boolean(rule?.options) || NEED_ENTRY.some((name) => options?.[name]);
}
