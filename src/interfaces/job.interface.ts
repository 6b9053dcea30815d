export type McpJobState = 'working' | 'completed' | 'failed';

/** How to follow a job that a tool starts on the app's own queue. */
export interface McpJobOptions {
  /** The read-only tool that tells how the job is doing. Its last result is the task's. */
  status: string;
  /**
   * Gives the arguments for `status` and `cancel`, from what the starting tool returned and from its
   * response's headers, such as `location`.
   */
  arguments(
    firstResult: unknown,
    response: { headers: Readonly<Record<string, string>> },
  ): Record<string, unknown>;
  /** Reads what `status` returned. */
  state(result: unknown): McpJobState;
  /** The tool that cancels the job. */
  cancel?: string;
}

/** @internal The `task` option of a tool that starts a job on the app's own queue. */
export const jobOf = ({ task }: { task?: unknown }): McpJobOptions | undefined =>
  typeof task === 'object' ? (task as McpJobOptions) : undefined;
