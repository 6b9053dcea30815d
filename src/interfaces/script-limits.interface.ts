/** What one `run_script` may use. A script that passes a limit ends with an error that names it. */
export interface McpScriptLimits {
  /** The whole script with its calls. It is never more than 90% of `limits.timeoutMs`. @default 50000 */
  timeoutMs?: number;
  /** The time that it computes, not counting the wait for calls. @default 5000 */
  maxComputeMs?: number;
  /** The script's own values, such as the rows that it holds. @default 64 MiB */
  maxMemoryBytes?: number;
  /** Its calls. Each page that `all()` reads counts as one. @default 1000 */
  maxCalls?: number;
  /** Scripts that one replica runs at once. One caller runs one at a time. @default 4 */
  maxRunning?: number;
}
