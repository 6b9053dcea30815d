import { READ_TOOL, SEARCH_TOOL, WRITE_TOOL } from '../../catalog/built-in-names.js';
import type { BuiltInTool } from '../../invocation/built-in-tool.interface.js';
import { findableTools } from '../findable-tools.js';
import {
  toInputSchema,
  readArguments,
  readCount,
  type BuiltInParameter,
} from '../read-arguments.js';
import { summarise } from './summary.js';

const MAX_QUERY_LENGTH = 1_000;
const MAX_LIMIT = 50;

const PARAMETERS = {
  query: {
    schema: {
      type: 'string',
      description: 'What you want to do, such as "cancel an order", or the name of a tool.',
    },
    isRequired: true,
    expected: `a text of at most ${MAX_QUERY_LENGTH} characters`,
    read(sent) {
      const isKeywords = Array.isArray(sent) && sent.every((word) => typeof word === 'string');
      const text = isKeywords ? sent.join(' ') : typeof sent === 'number' ? String(sent) : sent;
      return typeof text === 'string' && text.length <= MAX_QUERY_LENGTH ? text : undefined;
    },
  } satisfies BuiltInParameter<string>,
  limit: {
    schema: {
      type: 'integer',
      minimum: 1,
      description: 'How many tools to give in full. Default 3.',
    },
    expected: 'a whole number, 1 or more',
    read: (sent) => Math.min(readCount(sent) ?? 0, MAX_LIMIT) || undefined,
  } satisfies BuiltInParameter<number>,
};

export const searchTool: BuiltInTool = {
  name: SEARCH_TOOL,
  listingFor({ catalog }, grant) {
    const tools = findableTools(catalog, grant);
    const canWrite = tools.some(({ info }) => !info.readOnlyHint);
    const calling = canWrite
      ? `${READ_TOOL} if it has readOnlyHint, or else ${WRITE_TOOL}`
      : READ_TOOL;
    return {
      name: SEARCH_TOOL,
      title: 'Search tools',
      description: `Finds this server's tools for a job: the best with their schemas, more by name. Call one with ${calling}. ${summarise(tools)}`,
      inputSchema: toInputSchema(PARAMETERS),
      annotations: {
        readOnlyHint: true,
        destructiveHint: false,
        idempotentHint: true,
        openWorldHint: false,
      },
    };
  },
  resolve(server, { grant }, args) {
    const { query, limit } = readArguments(PARAMETERS, args);
    return {
      answer: async () => (await import('./run-search.js')).runSearch(server, grant, query!, limit),
    };
  },
};
