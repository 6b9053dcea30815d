import type { ToolCall } from '../invocation/call.js';
import type { WholeJob } from '../invocation/whole-job.js';
import type { ToolSuccess } from '../results/tool-success.js';
import type { BuiltInParameter } from './read-arguments.js';

/** An argument that a feature adds to `call_read_tool` or `call_write_tool`, to turn the call into a whole job. */
export interface JobArgument<Value = unknown> extends BuiltInParameter<Value> {
  /** `call` is the named tool's call as it would be without this argument. It has not been made. */
  run(job: WholeJob, call: ToolCall, value: Value): Promise<ToolSuccess>;
}

/** By the argument's name. */
export type JobArguments = Readonly<Record<string, JobArgument>>;
