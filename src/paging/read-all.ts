import { readForJob } from '../built-in-tools/read-for-job.js';
import { Failure } from '../common/failure.js';
import type { ToolCall } from '../invocation/call.js';
import type { WholeJob } from '../invocation/whole-job.js';
import { jsonPayloadOfBytes } from '../results/payload.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { readAllRows } from './page-walk.js';

/** The answer to `call_read_tool` with `all: true`. */
export async function answerWithAllRows(job: WholeJob, call: ToolCall): Promise<ToolSuccess> {
  const selection = { ...call.selection, all: true as const };
  const { entry, server } = call;
  let evidence = '';
  const result = await job.present({ ...call, selection }, async () => {
    const all = await readAllRows(
      entry,
      call.args,
      (args) => readForJob(job, entry.info.name, args),
      server.settings,
    );
    evidence = all.evidence;
    return { json: jsonPayloadOfBytes(all.json), blocks: [], notices: [evidence, ...all.notices] };
  });

  const { maxResultBytes } = server.settings.limits;
  if (result.json!.bytes!.length <= maxResultBytes) return result;
  const message = `${evidence} Together they are over limits.maxResultBytes (${maxResultBytes} bytes). Keep less of them with "fields" or "find", or narrow the request.`;
  throw Failure.of(413, 'incomplete', message);
}
