import type { Caller } from '../authorization/caller.js';
import { isForModel } from '../catalog/built-in-names.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { isDeeper } from '../common/objects.js';
import type { Resolution } from '../invocation/built-in-tool.interface.js';
import type { Arguments } from '../invocation/call.js';
import type { Server } from '../invocation/server.interface.js';
import type { ReadCall } from '../results/selection.interface.js';
import type { JobArguments } from './job-argument.interface.js';
import { fromText, readObject, type BuiltInParameter } from './read-arguments.js';
import { unknownTool } from './unknown-tool.js';

const MAX_FIELDS = 100;
const MAX_FIELD_LENGTH = 500;

export const OWN_ARGUMENTS_HINT = `The called tool's own arguments go in "arguments".`;

const isField = (field: unknown): field is string =>
  typeof field === 'string' && field.length <= MAX_FIELD_LENGTH;

/** The arguments of every built-in tool that calls another. */
export const CALL_PARAMETERS = {
  name: {
    schema: { type: 'string', description: 'The tool to call.' },
    isRequired: true,
    expected: "a tool's name",
    read: (sent) => (typeof sent === 'string' ? sent : undefined),
  } satisfies BuiltInParameter<string>,
  arguments: {
    schema: { type: 'object', additionalProperties: true, description: 'Its arguments.' },
    expected: 'an object',
    read: readObject,
  } satisfies BuiltInParameter<Arguments>,
  fields: {
    schema: {
      type: 'array',
      items: { type: 'string' },
      description: 'Keep only these dotted paths, which pass through lists: ["items.id", "total"].',
    },
    expected: `a list of at most ${MAX_FIELDS} dotted paths`,
    read(sent) {
      const value = fromText(sent);
      const list: unknown = typeof value === 'string' ? value.split(',', MAX_FIELDS + 1) : value;
      if (!Array.isArray(list) || list.length > MAX_FIELDS || !list.every(isField))
        return undefined;
      return list.filter((field) => field.trim() !== '');
    },
  } satisfies BuiltInParameter<string[]>,
};

/**
 * Resolves `call_read_tool` or `call_write_tool` to a call of the named tool, or to a whole job if
 * one of the arguments in `jobs` is set. `findObjection` may give a reason to refuse that tool.
 */
export function callAnother(
  { catalog, settings }: Server,
  { grant }: Caller,
  values: Readonly<Record<string, unknown>>,
  jobs: JobArguments,
  findObjection?: (tool: Tool) => string | undefined,
): Resolution {
  const plain = Object.entries(values).filter(([key]) => !Object.hasOwn(jobs, key));
  const {
    name,
    arguments: args = {},
    ...selection
  } = Object.fromEntries(plain) as unknown as ReadCall;
  if (catalog.builtIns.has(name))
    throw Failure.invalidArguments([`${name} is a built-in tool. Call it by its own name.`]);
  const tool = grant.find(catalog.tools, name);
  if (!tool || !isForModel(tool)) return { answer: () => unknownTool(catalog, grant, name) };
  const objection = findObjection?.(tool);
  if (objection) throw Failure.invalidArguments([objection]);
  // They may have come as JSON text, whose depth the endpoint could not see.
  const { maxDepth } = settings.limits;
  if (isDeeper(args, maxDepth))
    throw Failure.invalidArguments([
      `"arguments" is nested deeper than limits.maxDepth (${maxDepth}).`,
    ]);

  const [asked, another] = Object.keys(jobs).filter((key) => values[key]);
  if (!asked) return { call: { kind: 'tool', name, args, selection } };
  if (another) throw Failure.invalidArguments([`Send "${asked}" or "${another}", but not both.`]);
  return {
    name,
    job: (job) => jobs[asked]!.run(job, job.describeCall(tool, args, selection), values[asked]),
  };
}
