import { randomBytes } from 'node:crypto';
import type { Catalog } from '../catalog/catalog.interface.js';
import { jobOf } from '../catalog/jobs.js';

/** It holds the tool's name, so that a request is authorized before the store is read. */
export const createTaskId = (tool: string): string =>
  `${tool}.${randomBytes(24).toString('base64url')}`;

export const toolOfTask = (id: unknown): string | undefined =>
  typeof id === 'string' ? /^([\w-]{1,64})\.[\w-]{32}$/.exec(id)?.[1] : undefined;

/** The tool that made a task, then those that a request about it may call. */
export function toolsOfTask({ tools }: Catalog, id: unknown, method: string): string[] {
  const tool = tools.get(toolOfTask(id) ?? '');
  if (!tool?.options.task) return [];
  const job = jobOf(tool.options);
  const names = [tool.info.name, job?.status, method === 'tasks/cancel' ? job?.cancel : undefined];
  return names.filter((name) => name !== undefined);
}
