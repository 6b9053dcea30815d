// The SDK's tasks are experimental, so no other file imports them. This one loads on first use.
import { randomUUID } from 'node:crypto';
import {
  ProtocolError,
  type ServerContext,
  type ServerExtension,
} from '@modelcontextprotocol/server';
import {
  declaresTasksExtension,
  TasksExtension,
  type TaskAccess,
  type TaskStore,
} from '@modelcontextprotocol/server/ext/tasks';
import { logError } from '../common/log-error.js';
import { INTERNAL_ERROR } from '../common/refusal.js';
import type { TaskOffer } from '../invocation/task-hooks.interface.js';
import { StoreUnavailableError } from '../store/store-unavailable.error.js';
import type { ToolAnswer } from '../tasks/run-tool.interface.js';
import { Tasks, type TaskHandle, type TaskRequest } from '../tasks/tasks.js';

/** A server's tasks, as the SDK takes them. */
export class SdkTasks extends Tasks {
  /** Serves `tasks/get`, `tasks/update` and `tasks/cancel`. */
  extensions(requestOf: (context: ServerContext) => TaskRequest): ServerExtension[] {
    // The SDK tells its store only of a `principal`, and ours needs the request itself. The
    // default one, the subject, would also let all anonymous callers share their tasks.
    const requests = new Map<string | undefined, TaskRequest>();
    const principal = (context: ServerContext): string => {
      const key = randomUUID();
      requests.set(key, requestOf(context));
      return key;
    };
    const use = <T>(
      id: string,
      access: TaskAccess | undefined,
      act: (task: TaskHandle) => Promise<T>,
    ) => {
      const request = requests.get(access?.principal)!;
      requests.delete(access?.principal);
      return this.find(id, request)
        .then((task) => task && act(task))
        .catch(rethrowSafely);
    };
    const store: TaskStore = {
      create: () => Promise.reject(new Error('Only a call of a tool that has `task` makes one.')),
      get: (id, access) => use(id, access, (task) => task.get()),
      update: async (id, responses, access) =>
        (await use(id, access, (task) => task.update(responses).then(() => true))) ?? false,
      cancel: async (id, access) =>
        (await use(id, access, (task) => task.cancel().then(() => true))) ?? false,
    };
    return [new TasksExtension(store, { principal })];
  }

  /** Answers `tools/call`, with a task if the client takes them and the tool has `task`. */
  async answer(
    context: ServerContext,
    run: (offer?: TaskOffer) => Promise<ToolAnswer>,
  ): Promise<ToolAnswer> {
    if (!declaresTasksExtension(context)) return run();
    const outcome = await this.call(run);
    return 'task' in outcome
      ? { content: [], resultType: 'task', ...outcome.task }
      : outcome.answer;
  }
}

/** The SDK would send the text of whatever is thrown. */
function rethrowSafely(error: unknown): never {
  if (error instanceof ProtocolError) throw error;
  logError('A request about a task failed', error);
  throw error instanceof StoreUnavailableError
    ? new ProtocolError(INTERNAL_ERROR, 'Tasks cannot be read right now. Try again later.', {
        status: 503,
      })
    : new ProtocolError(INTERNAL_ERROR, 'Internal server error');
}
