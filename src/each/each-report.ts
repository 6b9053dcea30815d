import type { ContentBlock } from '@modelcontextprotocol/server';
import { Failure } from '../common/failure.js';
import { clip } from '../common/text.js';
import { JobEnded } from '../invocation/whole-job.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import type { Settings } from '../options/settings.js';
import { DID_RUN, FAILED_AFTERWARDS, OUTCOME_UNKNOWN } from '../results/call-failures.js';
import { jsonPayloadOfText } from '../results/payload.js';
import { getBlockText, type ToolSuccess } from '../results/tool-success.js';

const MAX_MESSAGE_LENGTH = 500;
/** A handler that stops waiting for other work answers with one of these, and that work may go on. */
const TIMEOUTS = [408, 504];
/** Room for `done`, the brackets, and a `null` for each result that is left out. */
const FRAME_BYTES = 1000;
const TOO_LARGE =
  'It ran, and its result is null because the results are together over limits.maxResultBytes.';
const FILE_LEFT_OUT = 'It ran, and the file that it gave is left out.';
const FILE_FOLLOWS = 'The file that it gave follows the results, in order.';

/** Collects the outcomes of one `each`, and writes its result or its error. */
export class EachReport {
  /** The JSON of each element that is done. */
  private readonly results: string[] = [];
  /** For each notice, the indexes of the elements that gave it. */
  private readonly notices = new Map<string, number[]>();
  private bytes = FRAME_BYTES;
  private readonly files: ContentBlock[] = [];
  private fileBytes = 0;

  constructor(
    private readonly count: number,
    private readonly limits: Settings['limits'],
  ) {}

  /** Returns false if the result, or a file in it, was too large to keep. */
  add({ json, blocks, notices = [], isEmpty }: ToolSuccess): boolean {
    const texts = blocks.map(getBlockText);
    const text = isEmpty ? '' : texts.filter(Boolean).join('\n');
    const result = json?.text ?? JSON.stringify(text || null);
    const fits = this.bytes + Buffer.byteLength(result) <= this.limits.maxResultBytes;
    if (fits) this.bytes += Buffer.byteLength(result);

    const files = blocks.filter((_, at) => texts[at] === undefined);
    const aboutFiles = files.length > 0 && (this.addFiles(files) ? FILE_FOLLOWS : FILE_LEFT_OUT);
    const own = [json && text, aboutFiles, !fits && TOO_LARGE];
    for (const notice of [...notices, ...own]) {
      if (notice)
        this.notices.set(notice, [...(this.notices.get(notice) ?? []), this.results.length]);
    }
    this.results.push(fits ? result : 'null');
    return fits && aboutFiles !== FILE_LEFT_OUT;
  }

  private addFiles(files: readonly ContentBlock[]): boolean {
    const bytes = this.fileBytes + JSON.stringify(files).length;
    if (bytes > this.limits.maxBinaryBytes) return false;
    this.fileBytes = bytes;
    this.files.push(...files);
    return true;
  }

  toSuccess(): ToolSuccess {
    const json = jsonPayloadOfText(
      `{"done":${this.results.length},"results":[${this.results.join()}]}`,
    );
    return { json, blocks: this.files, notices: this.listNotices() };
  }

  stoppedBy(failure: Failure): Failure {
    const { error, status, notice } = failure;
    if (failure instanceof JobEnded) return this.toFailure(status, error.message);
    const index = this.results.length;
    const message = [error.message, notice].join(' ').trim();
    const reason = `Element ${index} ${describeOutcome(status, message)}: ${clip(message, MAX_MESSAGE_LENGTH)}`;
    return this.toFailure(status, reason, { index, error });
  }

  outOfTime(limitMs: number): Failure {
    return this.toFailure(504, `The time for one request (${limitMs} ms) ran short.`);
  }

  /** The message starts with all that the agent needs to go on, since a budget may shorten what follows. */
  private toFailure(
    status: number,
    reason: string,
    failed?: { index: number; error: Failure['error'] },
  ): Failure {
    const done = this.results.length;
    const from = failed ? done + 1 : done;
    const notRun = Array.from({ length: this.count - from }, (_, at) => from + at);
    const message = [
      `Stopped with ${done} of ${this.count} done.`,
      done > 0 && `Do not repeat ${describeRange(0, done - 1)}.`,
      notRun.length > 0 && `Not run: ${describeRange(from, this.count - 1)}.`,
      reason,
    ];
    const details = { done, failed, notRun, results: this.results.map(parseKeepingDigits) };
    const error = {
      status,
      message: message.filter(Boolean).join(' '),
      code: 'stopped',
      details,
      headers: failed?.error.headers,
    };
    // An error cannot carry files.
    const notice = this.listNotices().join(' ').replace(FILE_FOLLOWS, FILE_LEFT_OUT);
    return new Failure({ error }, { notice: notice || undefined });
  }

  private listNotices(): string[] {
    return [...this.notices].map(([notice, indexes]) =>
      indexes.length === this.count ? notice : `Element ${indexes.join(', ')}: ${notice}`,
    );
  }
}

/** An agent retries an element that "failed", so avoid that word if its handler ran or may still be running. */
function describeOutcome(status: number, message: string): string {
  if (message.includes(DID_RUN)) return 'ran, so do not repeat it, but its result is lost';
  if (message.includes(FAILED_AFTERWARDS)) return 'ran, and may have taken effect';
  return message.includes(OUTCOME_UNKNOWN) || TIMEOUTS.includes(status) ? 'may have run' : 'failed';
}

const describeRange = (first: number, last: number): string =>
  first === last ? `element ${first}` : `elements ${first} to ${last}`;
