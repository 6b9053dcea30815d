import { isListed, READ_TOOL } from '../catalog/built-in-names.js';
import type { Entry, Tool } from '../catalog/catalog.interface.js';
import { jobOf } from '../catalog/jobs.js';
import { isRecord } from '../common/is-record.js';
import { Refusal } from '../common/refusal.js';
import type { McpJobOptions } from '../interfaces/job.interface.js';
import type { Settings } from '../options/settings.js';
import { report } from '../results/failure.js';
import { withNotices, type ToolSuccess } from '../results/tool-success.js';
import type { Arguments, Call, Conversation } from './call.js';

const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
const MISSING_CLIENT_CAPABILITY = -32021;
export const BACKGROUND_TIMEOUT_MS = 60 * 60_000;

export const timeoutOf = (
  { options }: Entry,
  conversation: Conversation | undefined,
  { limits }: Settings,
): number =>
  options.timeoutMs ?? (conversation?.task?.background ? BACKGROUND_TIMEOUT_MS : limits.timeoutMs);

export function checkTaskSupport({ entry, conversation }: Call<Tool>): Refusal | undefined {
  if (entry.options.task !== 'required' || conversation?.task?.background) return undefined;
  return new Refusal(
    400,
    `The tool ${entry.info.name} runs only as a task, and this client does not declare the extension ${TASKS_EXTENSION}. Nothing was run.`,
    {
      code: MISSING_CLIENT_CAPABILITY,
      data: { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } },
    },
  );
}

/** What a tool returned, as `task.arguments` and `task.state` get it. */
export const valueOf = ({ json, blocks: [first] }: ToolSuccess): unknown =>
  json ? json.value : first?.type === 'text' ? first.text : undefined;

/** Shows a result to its task. A job's first result also says that the work is not done. */
export function withJobNotice(call: Call<Tool>, result: ToolSuccess): ToolSuccess {
  const job = jobOf(call.entry.options);
  const args = job && jobArguments(call, job, result);
  call.conversation?.task?.onResult?.(result, args);
  if (!job) return result;
  const given = args ? ` with ${JSON.stringify(args)}` : '';
  // A host offers its model only the tools that are listed.
  const through = isListed(statusToolOf(call, job), call.server.settings)
    ? ''
    : ` through ${READ_TOOL}`;
  return withNotices(result, [
    `This only started a job: do not start it again. Call ${job.status}${given}${through} to learn how it ends.`,
  ]);
}

const statusToolOf = ({ server }: Call, job: McpJobOptions): Tool =>
  server.catalog.tools.get(job.status)!;

// The job has started, so a fault here must not cost the agent the result.
function jobArguments(
  call: Call<Tool>,
  job: McpJobOptions,
  result: ToolSuccess,
): Arguments | undefined {
  try {
    const args: unknown = job.arguments(valueOf(result));
    if (!isRecord(args) || args instanceof Promise)
      throw new TypeError('`task.arguments` must return an object.');
    // Every poll would fail, and the task would have taken the place of the job's first result.
    const required = (statusToolOf(call, job).info.inputSchema.required ?? []) as string[];
    const missing = required.find((name) => args[name] === undefined);
    if (missing)
      throw new TypeError(`\`task.arguments\` gave no "${missing}", which ${job.status} needs.`);
    return JSON.parse(JSON.stringify(args));
  } catch (error) {
    report(error, call.entry, call.server.settings);
    return undefined;
  }
}
