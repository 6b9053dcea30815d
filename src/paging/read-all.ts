import { readForJob } from '../built-in-tools/read-for-job.js';
import { ANY_KEY, parsePath, type Path } from '../common/dotted-path.js';
import { Failure } from '../common/failure.js';
import { omitUndefined } from '../common/objects.js';
import type { Arguments, ToolCall } from '../invocation/call.js';
import type { WholeJob } from '../invocation/whole-job.js';
import { jsonPayloadOfBytes } from '../results/payload.js';
import type { Selection } from '../results/selection.interface.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { readAllRows } from './page-walk.js';
import type { Page } from './page.js';

/** The answer to `call_read_tool` with `all: true`. */
export async function answerWithAllRows(job: WholeJob, call: ToolCall): Promise<ToolSuccess> {
  const { entry, server } = call;
  const read = (args: Arguments) => readForJob(job, entry.info.name, args);
  const all = await readAllRows(entry, call.args, read, server.settings).catch(async (error) => {
    // An error is shortened to the budget too.
    await job.present(call, () => Promise.reject(error));
    throw error;
  });
  const selection = {
    ...omitUndefined(startAtRows(call.selection ?? {}, all.firstPage)),
    all: true as const,
  };
  const result = await job.present({ ...call, selection }, async () => ({
    json: jsonPayloadOfBytes(all.json),
    blocks: [],
    notices: [all.evidence, ...all.notices],
  }));

  const { maxResultBytes } = server.settings.limits;
  if (result.json!.bytes!.length <= maxResultBytes) return result;
  const message = `${all.evidence} Together they are over limits.maxResultBytes (${maxResultBytes} bytes). Keep less of them with "fields" or "find", or narrow the request.`;
  throw Failure.of(413, 'incomplete', message);
}

/** An agent that has seen one page writes `items.id`, but all rows come as a bare list. So drop `items`. */
function startAtRows(selection: Selection, { rows, original: { path } }: Page): Selection {
  const isRowKey = [...rows.children()].some((row) => row.child(path[0] ?? ''));
  if (typeof path[0] !== 'string' || isRowKey) return selection;
  const inRows = (given: string | Path): Path | undefined => {
    const keys = typeof given === 'string' ? parsePath(given.trim()) : given;
    return path.every((key, at) => key === keys[at]) ? keys.slice(path.length) : undefined;
  };

  const { at, fields, ...others } = selection;
  if (at !== undefined) {
    const rest = inRows(at);
    return rest?.length === 0 ? { fields, ...others } : { ...selection, at: rest ?? at };
  }
  const toRowField = (field: string): string =>
    inRows(field)
      ?.filter((key, index) => index > 0 || key !== ANY_KEY)
      .join('.') ?? field;
  const rowFields = fields?.map(toRowField);
  // The field `items` alone asks for whole rows.
  return rowFields?.includes('') ? others : { fields: rowFields, ...others };
}
