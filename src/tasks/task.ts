import { randomBytes } from 'node:crypto';
import type { CallToolResult, ElicitRequestFormParams } from '@modelcontextprotocol/server';
import { identityOf } from '../authorization/caller.js';
import { INTERNAL_ERROR } from '../common/failure.js';
import type { Arguments, Call } from '../invocation/call.js';
import { UNKNOWN } from '../results/call-failures.js';
import type { ToolSuccess } from '../results/tool-success.js';

export type Ending =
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
  /** Its caller's identity. */
  readonly owner: string;
  /** Whose share of the limits it takes: the id and the group of an `Account`. */
  readonly account: string;
  readonly group?: string | undefined;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly expiresAt: number;
  /** For a job on the app's queue: how to ask about it, and what its first result had to say. */
  readonly job?: { readonly arguments: Arguments; readonly notices: readonly string[] | undefined };
  readonly ending?: Ending;
}

export type TaskHolder = Pick<Task, 'owner' | 'account' | 'group'>;

/** What a task that has not ended is doing. */
export interface TaskActivity {
  readonly updatedAt: number;
  readonly statusMessage?: string | undefined;
  readonly questions?: Readonly<Record<string, ElicitRequestFormParams>>;
}

/** A task as the protocol has it. */
export type TaskView = {
  readonly taskId: string;
  readonly createdAt: string;
  readonly lastUpdatedAt: string;
  readonly ttlMs: number;
  readonly pollIntervalMs: number;
  readonly statusMessage?: string | undefined;
} & (
  | Ending
  | { readonly status: 'working' }
  | { readonly status: 'input_required'; readonly inputRequests: Record<string, InputRequest> }
);

type InputRequest = {
  readonly method: 'elicitation/create';
  readonly params: ElicitRequestFormParams;
};

export const failed = (message: string, code = INTERNAL_ERROR, data?: unknown): Ending => ({
  status: 'failed',
  statusMessage: message,
  error: { code, message, data },
});

export const CANCELLED: Ending = {
  status: 'cancelled',
  statusMessage: `The task was cancelled. ${UNKNOWN}`,
};

/** A young task is polled often, and an old one seldom. */
const pollIntervalOf = (ageMs: number): number =>
  Math.round(Math.min(Math.max(ageMs / 10, 500), 5000));

export function viewOf(task: Task, activity: TaskActivity = task): TaskView {
  const { updatedAt, statusMessage, questions = {} } = activity;
  const common = {
    taskId: task.id,
    createdAt: new Date(task.createdAt).toISOString(),
    lastUpdatedAt: new Date(task.ending ? task.updatedAt : updatedAt).toISOString(),
    ttlMs: task.expiresAt - task.createdAt,
    pollIntervalMs: pollIntervalOf(Date.now() - task.createdAt),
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

/** An id holds its tool's name, so that a request can be authorized before the store is read. */
export const createTaskId = (tool: string): string =>
  `${tool}.${randomBytes(24).toString('base64url')}`;

export const toolOfTask = (id: unknown): string | undefined =>
  typeof id === 'string' ? /^([\w-]{1,64})\.[\w-]{32}$/.exec(id)?.[1] : undefined;

export const taskHolderOf = ({ caller, server }: Call): TaskHolder => ({
  owner: identityOf(caller, server.settings),
  account: caller.holdings.account.id,
  group: caller.holdings.account.group,
});

/** The answer to a call that has become a task. */
export const toTaskAnswer = (task: Task): ToolSuccess => ({
  blocks: [],
  protocolResult: { content: [], resultType: 'task', ...viewOf(task) },
});
