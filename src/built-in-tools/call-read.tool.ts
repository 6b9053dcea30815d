import { READ_TOOL, SEARCH_TOOL, WRITE_TOOL } from '../catalog/built-in-names.js';
import type { Path } from '../common/dotted-path.js';
import type { BuiltInTool } from '../invocation/built-in-tool.interface.js';
import { mayBeRounded } from '../json/exact-numbers.js';
import { CALL_PARAMETERS, callAnother, OWN_ARGUMENTS_HINT } from './call-another.js';
import { findableTools, inheritOpenWorldHint } from './findable-tools.js';
import type { JobArguments } from './job-argument.interface.js';
import {
  fromText,
  toInputSchema,
  readArguments,
  readCount,
  type BuiltInParameter,
} from './read-arguments.js';

const MAX_FIND_LENGTH = 200;
const MAX_PATH_LENGTH = 10_000;

const isKey = (key: unknown): key is string | number =>
  typeof key === 'string' || typeof key === 'number';

const PARAMETERS = {
  ...CALL_PARAMETERS,
  find: {
    schema: {
      type: 'string',
      description:
        'Keep the elements of the list, or the lines of a text, in which some value holds this text. Ignores case and accents.',
    },
    expected: `a text of at most ${MAX_FIND_LENGTH} characters. A long number must be in quotes`,
    read(sent) {
      if (typeof sent === 'number' && mayBeRounded(sent)) return undefined;
      const text = isKey(sent) || typeof sent === 'boolean' ? String(sent) : undefined;
      return text && text.length <= MAX_FIND_LENGTH ? text : undefined;
    },
  } satisfies BuiltInParameter<string>,
  at: {
    schema: {
      description:
        'Give only the part at this path: a string such as "data.3.children", or a list of keys. The other arguments then start from there.',
    },
    expected: `a dotted path or a list of keys, at most ${MAX_PATH_LENGTH} long`,
    read(sent) {
      const value = typeof sent === 'number' ? String(sent) : fromText(sent);
      const isPath = typeof value === 'string' || (Array.isArray(value) && value.every(isKey));
      return isPath && value.length <= MAX_PATH_LENGTH ? value : undefined;
    },
  } satisfies BuiltInParameter<string | Path>,
  offset: {
    schema: {
      type: 'integer',
      minimum: 0,
      description: 'Skip this many elements of the list or map, or characters of a text.',
    },
    expected: 'a whole number, 0 or more',
    read: readCount,
  } satisfies BuiltInParameter<number>,
  list: {
    schema: { type: 'string', description: 'Only as "next" gives it.' },
    expected: 'as "next" gave it',
    read: (sent) => (typeof sent === 'string' && sent.length <= MAX_PATH_LENGTH ? sent : undefined),
  } satisfies BuiltInParameter<string>,
};

const LISTING = {
  name: READ_TOOL,
  title: 'Read part of a result',
  description:
    'Calls a read-only tool and gives only the part of its result that you need. Use it to look something up in a long result, or to continue one that was shortened. Each use calls the tool again.',
  annotations: {
    readOnlyHint: true,
    destructiveHint: false,
    idempotentHint: true,
  },
};

const SEARCH_LISTING = {
  ...LISTING,
  title: 'Call a read-only tool',
  description: `Calls a tool from ${SEARCH_TOOL} that has readOnlyHint. The optional arguments select from a long result. Each use calls the tool again.`,
};

export function createCallReadTool(jobs: JobArguments): BuiltInTool {
  const parameters = { ...PARAMETERS, ...jobs };
  const inputSchema = toInputSchema(parameters);
  return {
    name: READ_TOOL,
    listingFor({ settings, catalog }, grant) {
      const listing = settings.search ? SEARCH_LISTING : LISTING;
      const reading = findableTools(catalog, grant).filter(({ info }) => info.readOnlyHint);
      return inheritOpenWorldHint(reading, { ...listing, inputSchema });
    },
    resolve(server, caller, args) {
      const values = readArguments(parameters, args, OWN_ARGUMENTS_HINT);
      const advice = server.settings.search ? ` Use ${WRITE_TOOL}.` : '';
      return callAnother(server, caller, values, jobs, ({ info }) =>
        info.readOnlyHint
          ? undefined
          : `${info.name} is not read-only, so ${READ_TOOL} does not call it. Nothing was run.${advice}`,
      );
    },
  };
}
