import { createSignatureCache } from '../arguments/signature/signature-context.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { listControllers } from '../nest/container.js';
import { checkOptions } from '../options/check-options.js';
import { OPTION_RULES } from '../options/entry-rules.js';
import type { AppView, Entry, Located } from './catalog.interface.js';
import { describePrompt } from './describe-prompt.js';
import { describeResource } from './describe-resource.js';
import { describeTool } from './describe-tool.js';
import type { Candidate } from './discover.js';
import { locate } from './locate.js';
import { checkToolName, defaultName } from './names.js';

/** Options that shape the arguments. Ignoring an invalid one would cause false follow-up errors. */
const SHAPING_OPTIONS = new Set([
  'params',
  'query',
  'body',
  'headers',
  'input',
  'inputJsonSchema',
  'arguments',
  'consumes',
  'files',
]);

/** Builds entries from candidates, for all the servers of one boot. */
export class EntryBuilder {
  constructor(
    readonly app: AppView,
    private readonly cache = createSignatureCache(() => listControllers(app.modules)),
    private readonly privateIds = { last: 0 },
  ) {}

  /** A builder for a server with the `types` option. It shares this one's work. */
  withSourceTypes(findSourceTypes: AppView['findSourceTypes']): EntryBuilder {
    return new EntryBuilder({ ...this.app, findSourceTypes }, this.cache, this.privateIds);
  }

  /**
   * Builds an entry for each path at which it is mounted. Rejects with all the candidate's
   * problems.
   */
  async build(candidate: Candidate): Promise<Entry[]> {
    const isTool = candidate.kind === 'tool';
    // An empty name is already reported by the check of the options.
    const problems = isTool ? checkToolName(candidate.options.name || undefined) : [];
    const entries: Entry[] = [];
    try {
      const sound = isTool ? withoutBadOptions(candidate, problems) : candidate;
      for (const one of locate(sound, this.app, ++this.privateIds.last)) {
        if (isTool && !one.options.name) problems.push(...checkToolName(defaultName(one)));
        entries.push(await this.describe(one));
      }
    } catch (error) {
      if (!(error instanceof ConfigurationError)) throw error;
      problems.push(...error.problems);
    }
    if (problems.length > 0) throw new ConfigurationError(problems);
    return entries;
  }

  private describe(located: Located): Promise<Entry> | Entry {
    if (located.kind === 'resource') return describeResource(located, this.cache);
    return (located.kind === 'tool' ? describeTool : describePrompt)(located, this.app, this.cache);
  }
}

/**
 * Reports a tool's invalid options and drops them, so that the same boot finds its other problems.
 */
function withoutBadOptions(tool: Candidate, problems: string[]): Candidate {
  if (checkOptions(tool.options, OPTION_RULES.tool).length === 0) return tool;
  const kept = Object.entries(tool.options).filter(([key, value]) => {
    const found = SHAPING_OPTIONS.has(key) ? [] : checkOptions({ [key]: value }, OPTION_RULES.tool);
    problems.push(...found);
    return found.length === 0;
  });
  return problems.length === 0 ? tool : { ...tool, options: Object.fromEntries(kept) };
}
