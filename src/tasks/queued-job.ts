import {
  isInputRequiredResult,
  ProtocolError,
  type CallToolResult,
} from '@modelcontextprotocol/server';
import type { Tool } from '../catalog/catalog.interface.js';
import { SERVER_ERROR } from '../common/refusal.js';
import type { McpJobOptions } from '../interfaces/job.interface.js';
import { valueOf } from '../invocation/long-work.js';
import type { Server } from '../invocation/server.interface.js';
import type { TaskOffer } from '../invocation/task-hooks.interface.js';
import { report } from '../results/failure.js';
import type { RunTool } from './run-tool.interface.js';
import type { TaskRecords } from './task-records.js';
import { CANCELLED, viewOf, type Task, type TaskView } from './task.js';

const STATES: readonly unknown[] = ['working', 'completed', 'failed'];

// Never "invalid params", which tells a client that the task is gone.
const requestFailed = (message: string): ProtocolError => new ProtocolError(SERVER_ERROR, message);

/** One request about a job on the app's own queue. It calls the app's tools as its sender. */
export class QueuedJob {
  private readonly job: McpJobOptions;

  constructor(
    private readonly server: Server,
    private readonly records: TaskRecords,
    private readonly tool: Tool,
    private readonly runTool: RunTool,
  ) {
    this.job = tool.options.task as McpJobOptions;
  }

  async get(task: Task): Promise<TaskView> {
    const statusMessage = task.job?.notices?.join(' ') || undefined;
    return viewOf(await this.poll(task), { updatedAt: task.updatedAt, statusMessage });
  }

  async cancel(task: Task): Promise<void> {
    // A job that has ended unseen keeps its result. Whatever else fails, cancelling may work.
    if ((await this.poll(task).catch(() => task)).ending) return;
    const { cancel } = this.job;
    // The protocol lets a server go on, which the next poll then shows.
    if (cancel === undefined || !this.server.catalog.tools.has(cancel)) return;
    await this.call(cancel, task, 'The job was not cancelled');
    await this.records.end(task, CANCELLED);
  }

  private async poll(task: Task): Promise<Task> {
    let value: unknown;
    const result = await this.call(
      this.job.status,
      task,
      'The state of the job could not be read',
      {
        notices: task.job?.notices,
        hooksFor: () => ({ onResult: (whole) => void (value = valueOf(whole)) }),
      },
    );
    const state = this.stateOf(value);
    if (state === 'working') return task;
    return this.records.end(task, {
      status: 'completed',
      result: state === 'failed' ? { content: result.content, isError: true } : result,
    });
  }

  private stateOf(value: unknown): unknown {
    try {
      const state = this.job.state(value);
      if (STATES.includes(state)) return state;
      throw new TypeError(`\`task.state\` must return one of: ${STATES.join(', ')}.`);
    } catch (error) {
      report(error, this.tool, this.server.settings);
      throw requestFailed('The state of the job could not be read: Internal server error');
    }
  }

  private async call(
    name: string,
    { job }: Task,
    otherwise: string,
    offer?: TaskOffer,
  ): Promise<CallToolResult> {
    const answer = await this.runTool(name, job!.arguments, offer);
    if (isInputRequiredResult(answer))
      throw requestFailed(`${otherwise}: ${name} asks a question.`);
    const [first] = answer.content;
    if (answer.isError)
      throw requestFailed(`${otherwise}: ${first?.type === 'text' ? first.text : name}`);
    return answer;
  }
}
