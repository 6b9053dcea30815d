import { getApproval, writeQuestion } from '../approval/require-approval.step.js';
import { FileBody } from '../arguments/body/file-body.js';
import { counted } from '../budget/describe-part.js';
import { parsePath } from '../common/dotted-path.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { bindCall } from '../invocation/bind-arguments.step.js';
import type { Arguments, ToolCall } from '../invocation/call.js';
import type { WholeJob } from '../invocation/whole-job.js';
import { toFailure } from '../results/call-failures.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { checkElements } from './check-elements.js';
import { EachReport } from './each-report.js';

/** A call that times out has an unknown outcome. So one starts only if this multiple of the slowest so far would fit. */
const TIME_TO_SPARE = 2;

/** Calls one tool for each element: checks them all, asks the user once, and runs them in order. */
export async function runEach(
  job: WholeJob,
  shared: ToolCall,
  elements: readonly Arguments[],
): Promise<ToolSuccess> {
  const { entry: tool } = shared;
  if (tool.options.task)
    throw Failure.invalidArguments([
      `${tool.info.name} starts work that outlasts its call, so "each" does not take it. ${NOT_RUN} Call it once for each element.`,
    ]);
  const calls = elements.map((element) => job.describeCall(tool, { ...shared.args, ...element }));
  await checkElements(shared, calls);

  if (tool.options.confirm) {
    const conversation = job.conversations.withClient(tool, ['each', shared.args, elements]);
    await getApproval({ ...shared, conversation }, () => writeListQuestion(calls));
  }
  return job.present(withFieldsOfResults(shared), () => runInOrder(job, calls));
}

async function writeListQuestion(calls: readonly ToolCall[]): Promise<string> {
  const lines = [`Approve ${counted(calls.length, 'call')} of ${calls[0]!.entry.info.name}?`];
  for (const [index, call] of calls.entries()) {
    const { body } = (await bindCall(call)).bound;
    const showArguments = body instanceof FileBody ? body.withoutContent.bind(body) : undefined;
    const question = await writeQuestion({ ...call, showArguments });
    // Indented, so that a line break in an argument cannot pass for the next element.
    lines.push(`${index + 1}. ${question.replace(/\r\n?|[\n\u2028\u2029]/g, '\n    ')}`);
  }
  return lines.join('\n');
}

/** Agents write `fields` for one call's result, such as `id`. This turns that into `results.id`. */
function withFieldsOfResults(call: ToolCall): ToolCall {
  const { fields = [] } = call.selection ?? {};
  if (fields.length === 0) return call;
  const inResults = (field: string): string =>
    ['results', 'done'].includes(parsePath(field)[0]!) ? field : `results.${field.trim()}`;
  return { ...call, selection: { fields: ['done', ...fields.map(inResults)] } };
}

async function runInOrder(job: WholeJob, calls: readonly ToolCall[]): Promise<ToolSuccess> {
  const report = new EachReport(calls.length, job.server.settings.limits);
  const { holdings } = job.caller;
  let slowestMs = 0;
  for (const { entry, args } of calls) {
    if (job.remainingMs <= TIME_TO_SPARE * slowestMs) throw report.outOfTime(job.timeLimitMs);
    const started = performance.now();
    try {
      const result = await job.call(entry.info.name, args, { isApproved: true });
      if (!report.add(result))
        holdings.releaseResultBytes(Buffer.byteLength(result.source!.response.body));
    } catch (error) {
      throw report.stoppedBy(toFailure(error, entry, job.server.settings));
    }
    slowestMs = Math.max(slowestMs, performance.now() - started);
  }
  return report.toSuccess();
}
