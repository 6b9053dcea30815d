import { isListed, READ_TOOL } from '../catalog/built-in-names.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { logError } from '../common/log-error.js';
import { isRecord } from '../common/objects.js';
import { getJobOptions } from '../interfaces/job.interface.js';
import { checkVisibility, findNamedEntry } from '../invocation/access.js';
import type { Arguments, NextStep, Step, ToolCall } from '../invocation/call.js';
import { reportUnexpected } from '../results/call-failures.js';
import { maskValue } from '../results/mask-result.js';
import { readOwnValue, withNotices, type ToolSuccess } from '../results/tool-success.js';
import type { TaskRecords } from './task-records.js';
import { getTaskHolder, TASKS_EXTENSION, toTaskAnswer, type Task } from './task.js';

/**
 * The step for a tool that only puts a job on the app's own queue. A client that supports tasks
 * gets a task that follows the job. Any other client is told which tool to poll.
 */
export class FollowJob implements Step {
  readonly needsConversation = true;

  constructor(private readonly records: TaskRecords) {}

  appliesTo({ options }: Tool): boolean {
    return Boolean(getJobOptions(options));
  }

  async run(call: ToolCall, next: NextStep): Promise<ToolSuccess> {
    const result = await next(call);
    const job = getJobOptions(call.entry.options)!;
    const statusTool = call.server.catalog.tools.get(job.status)!;
    const args = readJobArguments(call, statusTool, result);

    if (args && call.conversation?.supports(TASKS_EXTENSION)) {
      const task = await this.createTask(call, { arguments: args, notices: result.notices });
      if (task) return toTaskAnswer(task);
    }
    const given = args ? ` with ${JSON.stringify(maskValue(args, call.entry.masking))}` : '';
    // A host offers its model only listed tools. An unlisted one is called through `READ_TOOL`.
    const through = isListed(statusTool, call.server.settings) ? '' : ` through ${READ_TOOL}`;
    return withNotices(result, [
      `This only started a job: do not start it again. Call ${job.status}${given}${through} to learn how it ends.`,
    ]);
  }

  /** Returns `undefined` if no task can be created. The caller then gets the tool's own result. */
  private async createTask(call: ToolCall, job: Task['job']): Promise<Task | undefined> {
    const { server, caller, entry } = call;
    const status = { tool: getJobOptions(entry.options)!.status };
    await checkVisibility(server, caller.grant, status);
    if (!findNamedEntry(server, caller.grant, status)) return undefined;
    try {
      const task = await this.records.create(getTaskHolder(call), entry.info.name, { job });
      return typeof task === 'string' ? undefined : task;
    } catch (error) {
      logError('A task could not be stored', error);
      return undefined;
    }
  }
}

/**
 * The job has already started, so an error in `task.arguments` is reported, but the call succeeds.
 */
function readJobArguments(
  { entry, server }: ToolCall,
  statusTool: Tool,
  { source }: ToolSuccess,
): Arguments | undefined {
  try {
    const args: unknown = getJobOptions(entry.options)!.arguments(readOwnValue(source!), {
      headers: source!.headers,
    });
    if (!isRecord(args) || args instanceof Promise)
      throw new TypeError('`task.arguments` must return an object.');
    // Check now: otherwise the caller would get a task whose every poll fails, and no job id.
    const { name, inputSchema } = statusTool.info;
    const missing = ((inputSchema.required ?? []) as string[]).find(
      (key) => args[key] === undefined || args[key] === null,
    );
    if (missing)
      throw new TypeError(`\`task.arguments\` gave no "${missing}", which ${name} needs.`);
    return JSON.parse(JSON.stringify(args));
  } catch (error) {
    reportUnexpected(error, entry, server.settings);
    return undefined;
  }
}
