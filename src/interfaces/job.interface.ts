export type McpJobState = 'working' | 'completed' | 'failed';

/** How to follow a job that a tool starts on the app's own queue. */
export interface McpJobOptions {
  /** The read-only tool that reports the job's state. Its last result becomes the task's result. */
  status: string;
  /**
   * Returns the arguments for the `status` and `cancel` tools. It gets the starting tool's result,
   * and its response headers, such as `location`.
   */
  arguments(
    firstResult: unknown,
    response: { headers: Readonly<Record<string, string>> },
  ): Record<string, unknown>;
  /** Returns the job's state, from the result of the `status` tool. */
  state(result: unknown): McpJobState;
  /** The tool that cancels the job. */
  cancel?: string;
}

/** @internal The `task` option of a tool that starts a job on the app's own queue. */
export const getJobOptions = ({ task }: { task?: unknown }): McpJobOptions | undefined =>
  typeof task === 'object' ? (task as McpJobOptions) : undefined;
