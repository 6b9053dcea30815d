import { bindCall } from '../invocation/bind-arguments.step.js';
import type { ToolCall } from '../invocation/call.js';
import { toFailure } from '../results/call-failures.js';

/** Checks a job's write without running it: whether its arguments can be sent, and fit the tool's schema. */
export async function findCallProblems(call: ToolCall): Promise<readonly string[]> {
  const { entry, args, server } = call;
  try {
    const { bound } = await bindCall(call);
    // This throws for a value that cannot go into a URL.
    entry.target.urlFor(bound.params, bound.query);
    return await entry.signature.findFaults(args, 'quick');
  } catch (error) {
    const failure = toFailure(error, entry, server.settings);
    if (failure.problems) return failure.problems;
    throw failure;
  }
}
