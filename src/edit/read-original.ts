import { describePart, describePath } from '../budget/describe-part.js';
import { followPath } from '../budget/follow-path.js';
import { readForJob } from '../built-in-tools/read-for-job.js';
import { Failure } from '../common/failure.js';
import { isDeeper } from '../common/objects.js';
import type { WholeJob } from '../invocation/whole-job.js';
import { replaceInexactNumbers } from '../json/exact-numbers.js';
import { readJson } from '../json/json-part.js';
import { getBlockText, type ToolSuccess } from '../results/tool-success.js';
import type { Edit } from './edit.argument.js';
import { NOT_WRITTEN, refuseEdit } from './refuse-edit.js';

/** The value that an edit starts from. */
export interface Original {
  /** A string, or a list or object. */
  readonly value: unknown;
  readonly etag: string | undefined;
}

const HAS_HIDDEN_PARTS =
  'The server hides parts of this value, and writing it back would destroy them. Edit a part that has none, with "at".';

/** Reads the whole value, and refuses one that could not be written back unharmed. */
export async function readOriginal(job: WholeJob, from: Edit['from']): Promise<Original> {
  try {
    const result = await readForJob(job, from.name, from.arguments);
    const value = result.json ? selectValue(result, from.at) : selectText(result, from.at);
    const { maxDepth } = job.server.settings.limits;
    if (isDeeper(value, maxDepth))
      throw refuseEdit(`The value nests deeper than limits.maxDepth (${maxDepth}).`);
    return { value, etag: result.source!.response.header('etag')?.toString() };
  } catch (error) {
    if (!(error instanceof Failure) || error.message.endsWith(NOT_WRITTEN)) throw error;
    // Otherwise the agent would think that the write had failed, and not the read.
    const message = `"edit.from" could not be read: ${error.message} ${NOT_WRITTEN}`;
    throw new Failure({ error: { ...error.error, message } });
  }
}

function selectValue({ json, source }: ToolSuccess, at: Edit['from']['at']): unknown {
  const { part, path } = followPath(readJson(json!.text), at);
  const { payload } = source!;
  if (
    payload !== json &&
    (payload.kind !== 'json' || readJson(payload.text).at(path)?.text !== part.text)
  )
    throw refuseEdit(HAS_HIDDEN_PARTS);
  if (part.kind === 'scalar')
    throw refuseEdit(`There is no text to edit: ${describePath(path)} is ${describePart(part)}.`);
  return JSON.parse(
    replaceInexactNumbers(part.text, () => {
      throw refuseEdit('The value holds a number that would lose digits on its way back.');
    }),
  );
}

function selectText({ blocks, source, isEmpty }: ToolSuccess, at: Edit['from']['at']): string {
  const { payload, response } = source!;
  const text = blocks.length === 1 && !isEmpty ? getBlockText(blocks[0]!) : undefined;
  if (text === undefined) throw refuseEdit('"edit.from" gives neither JSON nor one text.');
  if (at.length > 0) throw refuseEdit('"edit.from" gives a text, so leave out "at".');
  if (payload.kind === 'text' && payload.text !== text) throw refuseEdit(HAS_HIDDEN_PARTS);
  if (response.status === 206) throw refuseEdit('"edit.from" gives only a part of the text.');
  return text;
}
