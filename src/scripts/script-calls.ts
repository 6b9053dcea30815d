import { readForJob } from '../built-in-tools/read-for-job.js';
import { Failure } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import type { Arguments } from '../invocation/call.js';
import type { WholeJob } from '../invocation/whole-job.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import { describeIfOnePage } from '../paging/describe-one-page.js';
import type { ToolCaller } from '../paging/page-reader.js';
import { readAllRows } from '../paging/page-walk.js';
import { describeHeaders } from '../results/response-headers.js';
import { getBlockText, type ToolSuccess } from '../results/tool-success.js';
import type { ScriptReply, ScriptRequest } from './messages.interface.js';
import type { ScriptNotices } from './script-notices.js';

export const tooManyCalls = (maxCalls: number): Failure =>
  Failure.of(
    413,
    'script_limit',
    `The script made more than scripts.maxCalls (${maxCalls}) calls, counting each page. Read lists with a filter, and join them in the script.`,
  );

/** Makes the calls that a script asks for. */
export class ScriptCalls {
  private count = 0;

  constructor(
    private readonly job: WholeJob,
    private readonly maxCalls: number,
    private readonly notices: ScriptNotices,
  ) {}

  /** A failed call is returned as a reply that the script can catch. One that must end the script is thrown. */
  async answer({ kind, id, name, args: text }: ScriptRequest): Promise<ScriptReply> {
    const { holdings } = this.job.caller;
    let chargedBytes = 0;
    const read = async (args: Arguments): Promise<ToolSuccess> => {
      if (++this.count > this.maxCalls) throw tooManyCalls(this.maxCalls);
      const result = await readForJob(this.job, name, args);
      chargedBytes += Buffer.byteLength(result.source!.response.body);
      return result;
    };

    try {
      const args = parseKeepingDigits(text);
      if (!isRecord(args)) throw Failure.invalidArguments(['They must be an object.']);
      const json = await (kind === 'all'
        ? this.readAll(name, args, read)
        : this.readOne(name, args, read));
      // A copy, since a Buffer may be a view of a pool that holds other callers' data.
      return { id, isError: false, json: new Uint8Array(json) };
    } catch (error) {
      if (this.count > this.maxCalls) throw tooManyCalls(this.maxCalls);
      if (!(error instanceof Failure)) throw error;
      // A script that caught these and went on would give a short answer.
      if (error.status === 429 || error.status === 499 || this.job.remainingMs <= 0)
        throw new Failure({
          error: { ...error.error, message: `${name} failed: ${error.message}` },
        });
      this.notices.addFailure(name, error);
      return { id, isError: true, json: new TextEncoder().encode(JSON.stringify(error.error)) };
    } finally {
      // From here on the result counts against the script's own memory.
      holdings.releaseResultBytes(chargedBytes);
    }
  }

  private async readAll(name: string, args: Arguments, read: ToolCaller): Promise<Buffer> {
    const tool = this.job.server.catalog.tools.get(name);
    // This throws, with the same error for an unknown tool as for a hidden one.
    if (!tool) await read(args);
    const { json, evidence, isProven, notices } = await readAllRows(
      tool!,
      args,
      read,
      this.job.server.settings,
    );
    this.notices.addEvidence(name, evidence, isProven);
    this.notices.addFromCall(name, notices);
    return json;
  }

  private async readOne(name: string, args: Arguments, read: ToolCaller): Promise<Buffer> {
    const result = await read(args);
    const { catalog, settings } = this.job.server;
    const seen = describeIfOnePage(catalog.tools.get(name)!, args, result, settings);
    if (seen) this.notices.addOnePage(name, seen);
    const aboutHeaders = result.headers && describeHeaders(result.headers);
    if (aboutHeaders) this.notices.addHeaders(name, aboutHeaders);
    const others = (result.notices ?? []).filter((notice) => notice !== aboutHeaders);
    this.notices.addFromCall(name, others);
    if (result.json) return result.json.bytes ?? Buffer.from(result.json.text);

    const texts = result.blocks.map(getBlockText);
    if (texts.includes(undefined))
      throw Failure.of(415, 'not_data', 'It gives a file, and a script reads only JSON and text.');
    return Buffer.from(JSON.stringify(result.isEmpty ? null : texts.join('\n')));
  }
}
