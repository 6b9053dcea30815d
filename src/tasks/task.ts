import { randomBytes } from 'node:crypto';
import type { CallToolResult, ElicitRequestFormParams } from '@modelcontextprotocol/server';
import { getIdentityKey } from '../authorization/caller.js';
import { INTERNAL_ERROR } from '../common/failure.js';
import type { Arguments, Call } from '../invocation/call.js';
import { OUTCOME_UNKNOWN } from '../results/call-failures.js';
import type { ToolSuccess } from '../results/tool-success.js';

/** How a task ended: its final status, with the result or the error. */
export type TaskEnding =
  | { readonly status: 'completed'; readonly result: CallToolResult }
  | {
      readonly status: 'failed';
      readonly statusMessage: string;
      readonly error: { code: number; message: string; data?: unknown };
    }
  | { readonly status: 'cancelled'; readonly statusMessage: string };

/** A task as it is stored. It holds no credential. */
export interface Task {
  readonly id: string;
  /** The identity of the caller who started it. Only that caller can read it. */
  readonly owner: string;
  /** The id and group of the quota `Account` that it is charged to. */
  readonly account: string;
  readonly group?: string | undefined;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly expiresAt: number;
  /** For a job on the app's queue: the status tool's arguments, and the first result's notices. */
  readonly job?: { readonly arguments: Arguments; readonly notices: readonly string[] | undefined };
  readonly ending?: TaskEnding;
}

export type TaskHolder = Pick<Task, 'owner' | 'account' | 'group'>;

/** The progress and open questions of a running task. It is stored as the task's lease. */
export interface TaskActivity {
  readonly updatedAt: number;
  readonly statusMessage?: string | undefined;
  readonly questions?: Readonly<Record<string, ElicitRequestFormParams>>;
}

/** A task in the protocol's format. */
export type TaskView = {
  readonly taskId: string;
  readonly createdAt: string;
  readonly lastUpdatedAt: string;
  readonly ttlMs: number;
  readonly pollIntervalMs: number;
  readonly statusMessage?: string | undefined;
} & (
  | TaskEnding
  | { readonly status: 'working' }
  | { readonly status: 'input_required'; readonly inputRequests: Record<string, InputRequest> }
);

type InputRequest = {
  readonly method: 'elicitation/create';
  readonly params: ElicitRequestFormParams;
};

export const createFailedEnding = (
  message: string,
  code = INTERNAL_ERROR,
  data?: unknown,
): TaskEnding => ({
  status: 'failed',
  statusMessage: message,
  error: { code, message, data },
});

export const CANCELLED: TaskEnding = {
  status: 'cancelled',
  statusMessage: `The task was cancelled. ${OUTCOME_UNKNOWN}`,
};

/** The interval is a tenth of the task's age, between 0.5 and 5 seconds. */
const choosePollInterval = (ageMs: number): number =>
  Math.round(Math.min(Math.max(ageMs / 10, 500), 5000));

export function toTaskView(task: Task, activity: TaskActivity = task): TaskView {
  const { updatedAt, statusMessage, questions = {} } = activity;
  const common = {
    taskId: task.id,
    createdAt: new Date(task.createdAt).toISOString(),
    lastUpdatedAt: new Date(task.ending ? task.updatedAt : updatedAt).toISOString(),
    ttlMs: task.expiresAt - task.createdAt,
    pollIntervalMs: choosePollInterval(Date.now() - task.createdAt),
  };
  if (task.ending) return { ...common, ...task.ending };
  const requests = Object.entries(questions).map(
    ([key, params]) => [key, { method: 'elicitation/create' as const, params }] as const,
  );
  if (requests.length === 0) return { ...common, statusMessage, status: 'working' };
  const inputRequests = Object.fromEntries(requests);
  return { ...common, statusMessage, status: 'input_required', inputRequests };
}

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

/** An id contains its tool's name, so that a request can be authorized before the store is read. */
export const createTaskId = (tool: string): string =>
  `${tool}.${randomBytes(24).toString('base64url')}`;

export const readToolName = (id: unknown): string | undefined =>
  typeof id === 'string' ? /^([\w-]{1,64})\.[\w-]{32}$/.exec(id)?.[1] : undefined;

export const getTaskHolder = ({ caller, server }: Call): TaskHolder => ({
  owner: getIdentityKey(caller, server.settings),
  account: caller.holdings.account.id,
  group: caller.holdings.account.group,
});

/** The answer to a call that has become a task. */
export const toTaskAnswer = (task: Task): ToolSuccess => ({
  blocks: [],
  protocolResult: { content: [], resultType: 'task', ...toTaskView(task) },
});
