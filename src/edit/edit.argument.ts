import type { JobArgument } from '../built-in-tools/job-argument.interface.js';
import { fromText, readObject } from '../built-in-tools/read-arguments.js';
import type { Path } from '../common/dotted-path.js';
import type { Arguments } from '../invocation/call.js';

export interface Replacement {
  readonly old: string;
  readonly new: string;
}

export interface Edit {
  /** The argument of the writing tool that gets the edited value, as a dotted path. */
  readonly argument: string;
  readonly from: {
    readonly name: string;
    readonly arguments: Arguments;
    readonly at: string | Path;
  };
  readonly replace: readonly Replacement[];
}

const MAX_REPLACEMENTS = 100;
const MAX_PATH_LENGTH = 500;
const TEXT = { type: 'string' };

/** `edit` of `call_write_tool`. The code that makes an edit is loaded on first use. */
export const editArgument: JobArgument<Edit> = {
  schema: {
    type: 'object',
    description:
      'Change part of a long text or JSON value without retyping it. The server reads it from the read-only tool "from" at the path "at", replaces, and sends it as "argument". Each "old" must occur exactly once.',
    properties: {
      argument: TEXT,
      from: {
        type: 'object',
        properties: {
          name: TEXT,
          arguments: { type: 'object', additionalProperties: true },
          at: TEXT,
        },
        required: ['name'],
      },
      replace: {
        type: 'array',
        items: { type: 'object', properties: { old: TEXT, new: TEXT }, required: ['old', 'new'] },
      },
    },
    required: ['argument', 'from', 'replace'],
  },
  expected: `{ argument, from: { name, arguments, at }, replace: [{ old, new }] } with no other keys, and 1 to ${MAX_REPLACEMENTS} replacements whose "old" is not empty`,
  read: readEdit,
  run: async (job, call, edit) => (await import('./run-edit.js')).runEdit(job, call, edit),
};

function readEdit(sent: unknown): Edit | undefined {
  const edit = readWithKeys(sent, ['argument', 'from', 'replace']);
  const from = readWithKeys(edit?.from, ['name', 'arguments', 'at']);
  if (!edit || !from || !isPath(edit.argument) || !/\w/.test(edit.argument) || !isPath(from.name))
    return undefined;
  const args = readObject(from.arguments || {});
  const at = readPath(fromText(from.at ?? ''));
  // One replacement often comes without the list around it.
  const list = [fromText(edit.replace)].flat();
  if (!args || at === undefined || list.length === 0 || list.length > MAX_REPLACEMENTS)
    return undefined;
  const replace = list.map(readReplacement);
  if (!replace.every((one) => one !== undefined)) return undefined;
  return { argument: edit.argument, from: { name: from.name, arguments: args, at }, replace };
}

function readReplacement(sent: unknown): Replacement | undefined {
  const { old, new: next } = readWithKeys(sent, ['old', 'new']) ?? {};
  return typeof old === 'string' && old !== '' && typeof next === 'string'
    ? { old, new: next }
    : undefined;
}

function readWithKeys(sent: unknown, keys: readonly string[]): Arguments | undefined {
  const value = readObject(sent);
  return value && Object.keys(value).every((key) => keys.includes(key)) ? value : undefined;
}

const isPath = (sent: unknown): sent is string =>
  typeof sent === 'string' && sent.length <= MAX_PATH_LENGTH;

function readPath(sent: unknown): string | Path | undefined {
  const isKeys =
    Array.isArray(sent) &&
    sent.length <= MAX_PATH_LENGTH &&
    sent.every((key) => isPath(key) || typeof key === 'number');
  return isKeys || isPath(sent) ? (sent as string | Path) : undefined;
}
