import { Failure } from '../common/failure.js';
import { clip } from '../common/text.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import { jsonPayloadOfText } from '../results/payload.js';
import { textOfBlock, type ToolSuccess } from '../results/tool-success.js';

const MAX_MESSAGE_LENGTH = 500;
/** Room for `done`, the brackets, and a `null` for each result that is left out. */
const FRAME_BYTES = 1000;
const TOO_LARGE =
  'It ran, and its result is null because the results are together over limits.maxResultBytes.';
const FILE_LEFT_OUT = 'It ran, and the file that it gave is left out.';

/** What has become of the elements of one `each`. */
export class EachReport {
  /** The JSON of each element that is done. */
  private readonly results: string[] = [];
  /** The elements that each notice is about. */
  private readonly notices = new Map<string, number[]>();
  private bytes = FRAME_BYTES;

  constructor(
    private readonly count: number,
    private readonly maxBytes: number,
  ) {}

  /** Gives false if there is no room to keep the result. */
  add({ json, blocks, notices = [], isEmpty }: ToolSuccess): boolean {
    const texts = blocks.map(textOfBlock);
    const text = isEmpty ? '' : texts.filter(Boolean).join('\n');
    const result = json?.text ?? JSON.stringify(text || null);
    const fits = this.bytes + Buffer.byteLength(result) <= this.maxBytes;
    if (fits) this.bytes += Buffer.byteLength(result);

    const own = [json && text, texts.includes(undefined) && FILE_LEFT_OUT, !fits && TOO_LARGE];
    for (const notice of [...notices, ...own]) {
      if (notice)
        this.notices.set(notice, [...(this.notices.get(notice) ?? []), this.results.length]);
    }
    this.results.push(fits ? result : 'null');
    return fits;
  }

  toSuccess(): ToolSuccess {
    const json = jsonPayloadOfText(
      `{"done":${this.results.length},"results":[${this.results.join()}]}`,
    );
    return { json, blocks: [], notices: this.listNotices() };
  }

  stoppedBy({ error, status, notice }: Failure): Failure {
    const index = this.results.length;
    const what =
      error.code === 'timeout' || error.code === 'cancelled'
        ? 'got no answer and may have run'
        : 'failed';
    const message = clip([error.message, notice].join(' ').trim(), MAX_MESSAGE_LENGTH);
    return this.toFailure(status, `Element ${index} ${what}: ${message}`, { index, error });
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
    return new Failure({ error }, { notice: this.listNotices().join(' ') || undefined });
  }

  private listNotices(): string[] {
    return [...this.notices].map(([notice, indexes]) =>
      indexes.length === this.count ? notice : `Element ${indexes.join(', ')}: ${notice}`,
    );
  }
}

const describeRange = (first: number, last: number): string =>
  first === last ? `element ${first}` : `elements ${first} to ${last}`;
