import type { JobArgument } from '../built-in-tools/job-argument.interface.js';
import { fromText, readObject } from '../built-in-tools/read-arguments.js';
import type { Arguments } from '../invocation/call.js';

const MAX_ELEMENTS = 100;

/** `each` of `call_write_tool`. The code that runs the list is loaded on first use. */
export const eachArgument: JobArgument<Arguments[]> = {
  schema: {
    type: 'array',
    items: { type: 'object', additionalProperties: true },
    description: `Make up to ${MAX_ELEMENTS} calls, in order, until one fails. Each element replaces keys of "arguments": [{"id":4},{"id":9}].`,
  },
  expected: `a list of 1 to ${MAX_ELEMENTS} objects, such as [{"id":4},{"id":9}]. For a single call, leave it out`,
  read(sent) {
    const list = fromText(sent);
    if (!Array.isArray(list) || list.length === 0 || list.length > MAX_ELEMENTS) return undefined;
    const elements = list.map(readObject);
    return elements.every((element) => element !== undefined) ? elements : undefined;
  },
  run: async (job, call, elements) => (await import('./run-each.js')).runEach(job, call, elements),
};
