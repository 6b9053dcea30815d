import { getApproval, writeQuestion } from '../approval/require-approval.step.js';
import { counted } from '../budget/describe-part.js';
import { findCallProblems } from '../built-in-tools/find-call-problems.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { parsePath } from '../common/dotted-path.js';
import { Failure } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import { getValueAt, withValueAt } from '../common/value-at.js';
import { toBindingCaller } from '../invocation/bind-arguments.step.js';
import type { Arguments, ToolCall } from '../invocation/call.js';
import { Question } from '../invocation/conversation.js';
import type { WholeJob } from '../invocation/whole-job.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { hashText } from '../store/keys.js';
import type { Edit } from './edit.argument.js';
import { readOriginal } from './read-original.js';
import { refuseEdit } from './refuse-edit.js';
import { replaceTexts } from './replace-texts.js';

/** The groups of a tool whose arguments are nested. */
const PLACES = ['params', 'query', 'body', 'headers'];

/** Reads a value with one tool, replaces parts of it, and writes it with another. */
export async function runEdit(job: WholeJob, request: ToolCall, edit: Edit): Promise<ToolSuccess> {
  const { entry: tool, selection } = request;
  const path = parsePath(edit.argument);
  refuseIfOverwritesArgument(request.args, path);
  refuseIfDifferentRecords(request.args, edit.from.arguments);

  const original = await readOriginal(job, edit.from);
  const edited = replaceTexts(original.value, edit.replace);
  const args = withIfMatch(tool, withValueAt(request.args, path, edited), original.etag);
  const call = job.describeCall(tool, args);
  await checkArrivesUnchanged(call, path, edited);

  // An approval holds for what was read, so that it lapses if someone changes the value meanwhile.
  const subject = ['edit', request.args, edit, hashText(JSON.stringify(original.value))];
  const conversation = job.conversations.withClient(tool, subject);
  if (tool.options.confirm)
    await getApproval({ ...call, conversation }, () => writeEditQuestion(call, path, edit));

  const outcome = await job.invoke({
    kind: 'tool',
    name: tool.info.name,
    args,
    selection,
    notices: [`Made ${counted(edit.replace.length, 'replacement')} in "${edit.argument}".`],
    skip: ['approval'],
    converse: () => conversation,
  });
  if (outcome instanceof Failure || outcome instanceof Question) throw outcome;
  return outcome;
}

/** The edited value must not replace anything that the agent sent, such as the rest of a list. */
function refuseIfOverwritesArgument(args: Arguments, path: readonly string[]): void {
  for (let depth = 1; depth <= path.length; depth++) {
    const value = getValueAt(args, path.slice(0, depth)) ?? '';
    const name = path.slice(0, depth).join('.');
    if (value === '') return;
    if (depth === path.length)
      throw refuseEdit(`"${name}" comes from the edit, so leave it out of "arguments".`);
    if (!isRecord(value))
      throw refuseEdit(
        `"edit.argument" passes through "${name}", which is not an object. Edit the whole of "${name}": the strings in it are searched.`,
      );
  }
}

/** Reading record 7 and writing record 8 would overwrite one with the other. */
function refuseIfDifferentRecords(write: Arguments, read: Arguments): void {
  const list = (args: Arguments): [string, unknown][] =>
    Object.entries(args).flatMap(([name, value]) =>
      PLACES.includes(name) && isRecord(value) ? Object.entries(value) : [[name, value]],
    );
  const toText = (value: unknown): string =>
    typeof value === 'string' ? value : JSON.stringify(value);
  const readValues = new Map(list(read));
  for (const [name, value] of list(write)) {
    const other = readValues.get(name);
    if (value === null || (other ?? null) === null || toText(value) === toText(other)) continue;
    throw refuseEdit(
      `"${name}" differs between "arguments" and "edit.from.arguments". Both calls must be about the same record.`,
    );
  }
}

/** With `If-Match`, the app refuses the write if the record has changed since the read. */
function withIfMatch(
  { info: { inputSchema } }: Tool,
  args: Arguments,
  etag: string | undefined,
): Arguments {
  for (const group of [[], ['headers']]) {
    const properties = getValueAt(inputSchema, [
      ...group.flatMap((key) => ['properties', key]),
      'properties',
    ]);
    const name = Object.keys(properties ?? {}).find((key) => /^if[-_]?match$/i.test(key));
    if (etag && name && !getValueAt(args, [...group, name]))
      return withValueAt(args, [...group, name], etag);
  }
  return args;
}

/** The agent never sees the value. So refuse one that does not fit the schema, or that binding would alter. */
async function checkArrivesUnchanged(
  call: ToolCall,
  path: readonly string[],
  edited: unknown,
): Promise<void> {
  const problems = await findCallProblems(call);
  if (problems.length > 0) {
    const hint = typeof edited === 'string' ? '' : ' If a text is meant, give its path as "at".';
    throw refuseEdit(
      `With the edited value, the arguments are invalid. ${problems.join(' ')}${hint}`,
    );
  }
  const sent = getValueAt(call.entry.signature.show(call.args, toBindingCaller(call)).args, path);
  const changed = findDifference(edited, sent, path.join('.'));
  if (changed)
    throw refuseEdit(
      `"${changed}" would not arrive as it was read: the tool drops or converts that value.`,
    );
}

/** The path of the first place where two JSON values differ. */
function findDifference(a: unknown, b: unknown, path: string): string | undefined {
  if (
    typeof a !== 'object' ||
    typeof b !== 'object' ||
    !a ||
    !b ||
    Array.isArray(a) !== Array.isArray(b)
  )
    return a === b ? undefined : path;
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    const changed = findDifference((a as Arguments)[key], (b as Arguments)[key], `${path}.${key}`);
    if (changed) return changed;
  }
  return undefined;
}

async function writeEditQuestion(
  call: ToolCall,
  path: readonly string[],
  edit: Edit,
): Promise<string> {
  // The app's own `confirm` function gets the real arguments. The default question would print the whole value.
  const isDefault = typeof call.entry.options.confirm !== 'function';
  const withoutValue = (args: Arguments): Arguments => withValueAt(args, path, undefined);
  const { name, arguments: args, at } = edit.from;
  const part = at.length > 0 ? `${JSON.stringify(at)} of ` : '';
  return [
    await writeQuestion({ ...call, showArguments: isDefault ? withoutValue : undefined }),
    `Its ${JSON.stringify(edit.argument)} is ${part}${name} ${JSON.stringify(args)}, with these changes:`,
    ...edit.replace.map(
      (one) => `Replace ${JSON.stringify(one.old)} with ${JSON.stringify(one.new)}`,
    ),
  ].join('\n');
}
