import { identityOf, type Caller } from '../authorization/caller.js';
import { jobOf } from '../catalog/jobs.js';
import type { McpRecords } from '../interfaces/records.interface.js';
import { checkNamed } from '../invocation/access.js';
import type { Server } from '../invocation/server.interface.js';
import type { ServerTasks, TaskOffer } from '../invocation/task-hooks.interface.js';
import { BackgroundTasks } from './background-tasks.js';
import { CallAsTask } from './call-as-task.js';
import { QueuedJob } from './queued-job.js';
import type { RunTool, ToolAnswer } from './run-tool.interface.js';
import { Runner } from './runner.js';
import { toolOfTask } from './task-id.js';
import { TaskRecords } from './task-records.js';
import { viewOf, type Task, type TaskView } from './task.js';

/** A request about a task. */
export interface TaskRequest {
  readonly caller: Caller;
  readonly runTool: RunTool;
}

/** What a caller can do with one task. */
export interface TaskHandle {
  get(): Promise<TaskView>;
  update(responses: Readonly<Record<string, unknown>>): Promise<void>;
  cancel(): Promise<void>;
}

interface Follower {
  get(task: Task): Promise<TaskView>;
  update?(task: Task, responses: Readonly<Record<string, unknown>>): Promise<void>;
  cancel?(task: Task): Promise<void>;
}

const ENDED: Follower = { get: async (task) => viewOf(task) };

/** One server's tasks. */
export class Tasks implements ServerTasks {
  private readonly records: TaskRecords;
  private readonly runner: Runner;

  constructor(
    private readonly server: Server,
    records: McpRecords,
  ) {
    this.records = new TaskRecords(records, server.settings);
    this.runner = new Runner(server, this.records);
  }

  start(): Promise<void> {
    return this.runner.listen();
  }

  close(graceMs: number): Promise<void> {
    return this.runner.close(graceMs);
  }

  /** Makes a call for a client that takes tasks. */
  async call(
    run: (offer: TaskOffer) => Promise<ToolAnswer>,
  ): Promise<{ task: TaskView } | { answer: ToolAnswer }> {
    const outcome = await new CallAsTask(this.server, this.records, this.runner).run(run);
    return 'task' in outcome ? { task: viewOf(outcome.task) } : outcome;
  }

  /** `undefined` for a task that has expired, is another caller's, or whose tool is now hidden. */
  async find(id: string, { caller, runTool }: TaskRequest): Promise<TaskHandle | undefined> {
    const { server, records } = this;
    const name = toolOfTask(id);
    await checkNamed(server, caller.grant, { tool: name });
    const tool = caller.grant.find(server.catalog.tools, name);
    if (!tool?.options.task || !caller.grant.hasScopesFor(tool)) return undefined;
    const task = await records.read({ owner: identityOf(caller, server.settings), id });
    if (!task) return undefined;

    // A deploy may have changed the tool's form. A job that cannot be followed has no lease.
    const open =
      task.job && jobOf(tool.options)
        ? new QueuedJob(server, records, tool, runTool)
        : new BackgroundTasks(records, this.runner);
    const follower: Follower = task.ending ? ENDED : open;
    return {
      get: () => follower.get(task),
      update: async (responses) => follower.update?.(task, responses),
      cancel: async () => follower.cancel?.(task),
    };
  }
}
