import { findableTools, inheritOpenWorldHint } from '../built-in-tools/findable-tools.js';
import {
  toInputSchema,
  readArguments,
  type BuiltInParameter,
} from '../built-in-tools/read-arguments.js';
import { SCRIPT_TOOL } from '../catalog/built-in-names.js';
import { omitUndefined } from '../common/objects.js';
import type { McpScriptLimits } from '../interfaces/script-limits.interface.js';
import type { BuiltInTool } from '../invocation/built-in-tool.interface.js';
import { Quota } from '../quota/quota.js';

const DEFAULT_LIMITS: Required<McpScriptLimits> = {
  timeoutMs: 50_000,
  maxComputeMs: 5000,
  maxMemoryBytes: 64 * 2 ** 20,
  maxCalls: 1000,
  maxRunning: 4,
};
const MAX_SCRIPT_LENGTH = 50_000;
/** Models wrap code in a Markdown fence. The line breaks stay, so that line numbers do too. */
const FENCE = /^\s*```\w*(?=\r?\n)|```\s*$/g;

const PARAMETERS = {
  script: {
    schema: { type: 'string' },
    isRequired: true,
    expected: `JavaScript of at most ${MAX_SCRIPT_LENGTH} characters`,
    read(sent) {
      if (typeof sent !== 'string' || sent.length > MAX_SCRIPT_LENGTH) return undefined;
      return /^\s*```/.test(sent) ? sent.replace(FENCE, '') : sent;
    },
  } satisfies BuiltInParameter<string>,
};

const LISTING = {
  name: SCRIPT_TOOL,
  title: 'Compute over records',
  description: [
    'Runs JavaScript on the server, for totals, groups, joins and searches across many records, so that you read only the answer. The script is the body of an async function, and must return its result. It can only read, and has no network or files. It has:',
    '- await all(tool, args): a list of the rows of all pages of a read-only tool',
    '- await call(tool, args): one whole result. A failure throws',
    '- sum(list): an exact sum of numbers or decimal strings',
    '- console.log()',
    'Integers over 2^53 are BigInt. Dates are UTC, with no Intl. If you read a key that no row has, the result lists the keys.',
    "Example: const rows = await all('list_invoices', { status: 'open' }); return Object.entries(Object.groupBy(rows, (row) => row.customer)).map(([name, own]) => [name, sum(own.map((row) => row.due))]);",
  ].join('\n'),
  inputSchema: toInputSchema(PARAMETERS),
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true },
};

/** The tool that the `scripts` option adds. The engine is loaded with the first script. */
export function createRunScriptTool(option: true | McpScriptLimits): BuiltInTool {
  const limits = { ...DEFAULT_LIMITS, ...omitUndefined(option === true ? {} : option) };
  const running = new Quota({ total: limits.maxRunning, share: 1 });
  let runner: Promise<import('./script-runner.js').ScriptRunner> | undefined;
  const loadRunner = async () =>
    new (await import('./script-runner.js')).ScriptRunner(limits, running);

  return {
    name: SCRIPT_TOOL,
    listingFor({ catalog }, grant) {
      const reading = findableTools(catalog, grant).filter(({ info }) => info.readOnlyHint);
      return inheritOpenWorldHint(reading, LISTING);
    },
    resolve(_server, _caller, args) {
      const { script } = readArguments(PARAMETERS, args);
      return { job: async (job) => (await (runner ??= loadRunner())).run(job, script!) };
    },
  };
}
