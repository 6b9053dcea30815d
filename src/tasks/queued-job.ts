import { ProtocolError } from '@modelcontextprotocol/server';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure, SERVER_ERROR } from '../common/failure.js';
import type { McpJobOptions } from '../interfaces/job.interface.js';
import { Question } from '../invocation/conversation.js';
import type { FeatureParts } from '../invocation/feature.interface.js';
import type { CallOutcome, CallRequest } from '../invocation/invoke.js';
import { reportUnexpected } from '../results/call-failures.js';
import { isSeeOther } from '../results/response-failure.js';
import { readOwnValue, toCallToolResult, type ToolSuccess } from '../results/tool-success.js';
import type { TaskRecords } from './task-records.js';
import { CANCELLED, toTaskView, type Task, type TaskView } from './task.js';

const STATES: readonly unknown[] = ['working', 'completed', 'failed'];

/** Fails one request about a task. The code "invalid params" would say that the task is gone. */
const requestFailed = (message: string): ProtocolError => new ProtocolError(SERVER_ERROR, message);

/** Calls a tool with the credentials of the current request. */
export type CallTool = (request: CallRequest<'tool'>) => Promise<CallOutcome<'tool'>>;

/** Serves one request about a job on the app's queue, by calling its status or cancel tool. */
export class QueuedJob {
  private readonly job: McpJobOptions;

  constructor(
    private readonly server: FeatureParts,
    private readonly records: TaskRecords,
    private readonly tool: Tool,
    private readonly callTool: CallTool,
  ) {
    this.job = tool.options.task as McpJobOptions;
  }

  async get(task: Task): Promise<TaskView> {
    const statusMessage = task.job?.notices?.join(' ') || undefined;
    return toTaskView(await this.poll(task), { updatedAt: task.updatedAt, statusMessage });
  }

  async cancel(task: Task): Promise<void> {
    // A job that has already ended keeps its result. If the poll fails, still try to cancel.
    if ((await this.poll(task).catch(() => task)).ending) return;
    const { cancel } = this.job;
    // With no cancel tool, the job goes on. The protocol allows that, and the next poll shows it.
    if (cancel === undefined || !this.server.catalog.tools.has(cancel)) return;
    await this.call(cancel, task, 'The job was not cancelled');
    await this.records.end(task, CANCELLED);
  }

  /** Asks the status tool, and returns the task with its ending if the job is over. */
  private async poll(task: Task): Promise<Task> {
    const answer = await this.call(this.job.status, task, 'The state of the job could not be read');
    const source = answer.source!;
    // By convention, a status route redirects to the job's result once there is one.
    const state = isSeeOther(source.response) ? 'completed' : this.readState(readOwnValue(source));
    const result = toCallToolResult(answer);
    if (state === 'working') return task;
    return this.records.end(task, {
      status: 'completed',
      result: state === 'failed' ? { content: result.content, isError: true } : result,
    });
  }

  private readState(value: unknown): unknown {
    try {
      const state = this.job.state(value);
      if (STATES.includes(state)) return state;
      throw new TypeError(`\`task.state\` must return one of: ${STATES.join(', ')}.`);
    } catch (error) {
      reportUnexpected(error, this.tool, this.server.settings);
      throw requestFailed('The state of the job could not be read: Internal server error');
    }
  }

  /**
   * Calls the status or cancel tool. If that fails, the error's message starts with `errorPrefix`.
   */
  private async call(name: string, { job }: Task, errorPrefix: string): Promise<ToolSuccess> {
    const { arguments: args, notices } = job!;
    const outcome = await this.callTool({ kind: 'tool', name, args, notices });
    if (outcome instanceof Question)
      throw requestFailed(`${errorPrefix}: ${name} asks a question.`);
    if (!(outcome instanceof Failure)) return outcome;
    if (outcome.refusal) throw new ProtocolError(outcome.refusal.code, outcome.message);
    throw requestFailed(`${errorPrefix}: ${JSON.stringify(outcome.body)}`);
  }
}
