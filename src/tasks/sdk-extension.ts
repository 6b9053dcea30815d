// The SDK's tasks are experimental, so no other file imports them.

import { randomUUID } from 'node:crypto';
import {
  ProtocolError,
  type ServerContext,
  type ServerExtension,
} from '@modelcontextprotocol/server';
import {
  TasksExtension,
  type TaskAccess,
  type TaskStore,
} from '@modelcontextprotocol/server/ext/tasks';
import { INTERNAL_ERROR, INVALID_PARAMS } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { OUTCOME_UNKNOWN } from '../results/call-failures.js';
import { StoreUnavailableError } from '../store/store-unavailable.error.js';
import type { TaskView } from './task.js';

const NOT_FOUND = `Task not found: it has expired, was lost in a restart, or was started with other credentials. ${OUTCOME_UNKNOWN}`;

/** The operations on one task. A task that has ended has only `get`. */
export interface TaskHandle {
  get(): Promise<TaskView>;
  update?(responses: Readonly<Record<string, unknown>>): Promise<void>;
  cancel?(): Promise<void>;
}

/** Serves `tasks/get`, `tasks/update` and `tasks/cancel`. */
export function createTasksExtension(
  find: (id: string, context: ServerContext) => Promise<TaskHandle | undefined>,
): ServerExtension {
  // The SDK passes its store only a `principal` string, but we need the whole request. So each
  // request gets a random principal, which is its key in this map.
  const contexts = new Map<string | undefined, ServerContext>();
  function principal(context: ServerContext): string {
    const key = randomUUID();
    contexts.set(key, context);
    return key;
  }

  async function withTask<T>(
    id: string,
    access: TaskAccess | undefined,
    act: (task: TaskHandle) => T | Promise<T>,
  ): Promise<T> {
    const context = contexts.get(access?.principal)!;
    contexts.delete(access?.principal);
    try {
      const task = await find(id, context);
      if (!task) throw new ProtocolError(INVALID_PARAMS, NOT_FOUND);
      return await act(task);
    } catch (error) {
      throw toSafeError(error);
    }
  }

  const store: TaskStore = {
    create: () => Promise.reject(new Error('Only a call of a tool that has `task` makes one.')),
    get: (id, access) => withTask(id, access, (task) => task.get()),
    update: (id, responses, access) =>
      withTask(id, access, (task) => task.update?.(responses)).then(() => true),
    cancel: (id, access) => withTask(id, access, (task) => task.cancel?.()).then(() => true),
  };
  return new TasksExtension(store, { principal });
}

/** Hides unexpected errors. The SDK would otherwise send the client their messages. */
function toSafeError(error: unknown): ProtocolError {
  if (error instanceof ProtocolError) return error;
  logError('A request about a task failed', error);
  return error instanceof StoreUnavailableError
    ? new ProtocolError(INTERNAL_ERROR, 'Tasks cannot be read right now. Try again later.', {
        status: 503,
      })
    : new ProtocolError(INTERNAL_ERROR, 'Internal server error');
}
