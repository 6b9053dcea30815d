import type { Signature } from '../arguments/signature.interface.js';
import type { SignatureCache } from '../arguments/signature/signature-context.js';
import { ConfigurationError } from '../common/configuration.error.js';
import type { McpPromptOptions } from '../interfaces/entry-options.interface.js';
import type { AppView, Located, Prompt } from './catalog.interface.js';
import { checkCompletions, describeEntry } from './describe-entry.js';
import { createHandler, buildEntrySignature } from './describe-tool.js';

export async function describePrompt(
  located: Located<McpPromptOptions>,
  app: AppView,
  cache: SignatureCache,
): Promise<Prompt> {
  const { options, standalone } = located;
  if (!standalone) {
    throw new ConfigurationError(['it is a route. Put @McpPrompt() on a method that has none.']);
  }
  const signature = await buildEntrySignature(located, app, cache);
  const { properties = {}, required = [] } = signature.inputSchema as {
    properties?: Record<string, { type?: string; description?: string }>;
    required?: string[];
  };
  const problems = checkCompletions(options.complete, Object.keys(properties));
  const promptArguments = Object.entries(properties).map(([name, { type, description }]) => {
    if (type === 'object' || type === 'array') {
      problems.push(
        `its argument "${name}" is an ${type}, and users fill in text. Make it a string.`,
      );
    }
    return { name, description, required: required.includes(name) };
  });
  if (problems.length > 0) throw new ConfigurationError(problems);

  const entry = describeEntry(located, { arguments: promptArguments }, signature.description);
  const { name, title, description } = entry.info;
  // A host's form sends an optional field that the user left blank as an empty string.
  const isBlank = ([key, value]: [string, unknown]): boolean =>
    value === '' && Object.hasOwn(properties, key) && !required.includes(key);
  const filledIn = (args: object) =>
    Object.fromEntries(Object.entries(args).filter((one) => !isBlank(one)));
  const tolerant: Signature = {
    ...signature,
    bind: (args, caller) => signature.bind(filledIn(args), caller),
    findFaults: (args) => signature.findFaults(filledIn(args)),
  };
  return {
    ...entry,
    signature: tolerant,
    listing: { name, title, description, arguments: promptArguments, _meta: options.meta },
    handler: await createHandler(located, tolerant, app),
  };
}
