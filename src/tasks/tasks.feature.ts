// A task lets a client poll for a call's result. There are two kinds:
// - A background task (`task: true`) runs its handler in this process. `RunInBackground` starts it,
//   `RunningTask` keeps the store up to date, and `BackgroundTasks` answers polls on any replica.
// - A job (`task: { status, … }`) runs on the app's own queue. `FollowJob` creates its task, and
//   `QueuedJob` answers each poll by calling the app's status tool.

import { ProtocolError, type ServerExtension } from '@modelcontextprotocol/server';
import { getIdentityKey, type Caller } from '../authorization/caller.js';
import { INTERNAL_ERROR, type Failure } from '../common/failure.js';
import { getJobOptions } from '../interfaces/job.interface.js';
import { checkVisibility } from '../invocation/access.js';
import type { Step } from '../invocation/call.js';
import type { Feature, FeatureParts, ProtocolBridge } from '../invocation/feature.interface.js';
import { BackgroundTasks } from './background-tasks.js';
import { FollowJob } from './follow-job.step.js';
import { checkTaskSubscription } from './missing-extension.js';
import { QueuedJob, type CallTool } from './queued-job.js';
import { RunInBackground } from './run-in-background.step.js';
import { TaskRunner } from './runner.js';
import { createTasksExtension, type TaskHandle } from './sdk-extension.js';
import { TaskRecords } from './task-records.js';
import { readToolName, toTaskView } from './task.js';

const TASK_METHODS: readonly unknown[] = ['tasks/get', 'tasks/update', 'tasks/cancel'];

/** One server's tasks: the steps that start them, and the answers to requests about them. */
export class TasksFeature implements Feature {
  readonly runInBackground: Step;
  readonly followJob: Step;
  private readonly records: TaskRecords;
  private readonly runner: TaskRunner;

  constructor(private readonly server: FeatureParts) {
    this.records = new TaskRecords(server.store.records, server.settings);
    this.runner = new TaskRunner(server, this.records);
    this.runInBackground = new RunInBackground(this.runner);
    this.followJob = new FollowJob(this.records);
  }

  start(): Promise<void> {
    return this.runner.listen();
  }

  /** Lets running tasks finish for `graceMs`, then records that their outcome is unknown. */
  close(graceMs: number): Promise<void> {
    return this.runner.close(graceMs);
  }

  /**
   * The tools to authorize for a request about a task: its own, and the job's status or cancel
   * tool.
   */
  toolsNamedBy(method: unknown, { taskId }: Readonly<Record<string, unknown>>): string[] {
    const tool =
      TASK_METHODS.includes(method) && this.server.catalog.tools.get(readToolName(taskId) ?? '');
    if (!tool || !tool.options.task) return [];
    const job = getJobOptions(tool.options);
    const cancel = method === 'tasks/cancel' ? job?.cancel : undefined;
    return [tool.info.name, job?.status, cancel].filter((name) => name !== undefined);
  }

  checkMessage(method: unknown, params: unknown): Failure | undefined {
    return method === 'subscriptions/listen' ? checkTaskSubscription(params) : undefined;
  }

  sdkExtensions(bridge: ProtocolBridge): ServerExtension[] {
    return [
      createTasksExtension((id, context) =>
        this.find(id, bridge.getCaller(context), (request) => bridge.invoke(context, request)),
      ),
    ];
  }

  /** `undefined` for a task that has expired, is another caller's, or whose tool is now hidden. */
  private async find(
    id: string,
    caller: Caller,
    callTool: CallTool,
  ): Promise<TaskHandle | undefined> {
    const { server, records } = this;
    const name = readToolName(id);
    await checkVisibility(server, caller.grant, { tool: name });
    const tool = caller.grant.find(server.catalog.tools, name);
    if (!tool && caller.grant.couldNotCheck(server.catalog.tools.get(name!))) {
      const message =
        'The task cannot be read right now, and may still be running. Try again later.';
      throw new ProtocolError(INTERNAL_ERROR, message, { status: 503 });
    }
    if (!tool?.options.task || !caller.grant.hasScopesFor(tool)) return undefined;

    const task = await records.read({ owner: getIdentityKey(caller, server.settings), id });
    if (!task) return undefined;
    if (task.ending) return { get: async () => toTaskView(task) };
    // If a deploy has removed the tool's job options, nothing can follow the job any more. It is
    // then treated as a background task that no process runs, and is reported as lost.
    if (task.job && getJobOptions(tool.options)) {
      const job = new QueuedJob(server, records, tool, callTool);
      return { get: () => job.get(task), cancel: () => job.cancel(task) };
    }
    const background = new BackgroundTasks(records, this.runner);
    return {
      get: () => background.get(task),
      update: (responses) => background.update(task, responses),
      cancel: () => background.cancel(task),
    };
  }
}
