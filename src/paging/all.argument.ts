import type { JobArgument } from '../built-in-tools/job-argument.interface.js';

/** `all: true` of `call_read_tool`. The code that follows pages is loaded on first use. */
export const allArgument: JobArgument<boolean> = {
  schema: {
    type: 'boolean',
    description:
      'Read every page and give all rows as one list, to which the other arguments apply.',
  },
  expected: 'true or false',
  read(sent) {
    if (typeof sent === 'boolean') return sent;
    const word = typeof sent === 'string' ? sent.trim().toLowerCase() : '';
    return word === 'true' || word === 'false' ? word === 'true' : undefined;
  },
  run: async (job, call) => (await import('./read-all.js')).answerWithAllRows(job, call),
};
