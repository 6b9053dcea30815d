import type { Settings } from '../../options/settings.js';
import { findVerbOfChange } from '../acting-gets.js';
import type { BootWarning, CheckedCatalog, Entry, Prompt, Tool } from '../catalog.interface.js';
import { LEGAL_NAME } from '../names.js';
import { headerParamFaults } from './header-params.js';
import { viewFaults } from './view-faults.js';

const LONG_NAME = 40;
const LONG_DESCRIPTION = 2048;
const MANY_TOOLS = 40;

/** For each kind of warning, a function that returns the texts that apply. */
type Checks<Subject> = Record<
  string,
  (subject: Subject, settings: Settings) => string | string[] | false | undefined
>;

function describeActingGet({ options, target }: Tool): string | false {
  const verb = options.readOnlyHint === undefined && findVerbOfChange(target);
  return (
    Boolean(verb) &&
    `it is a GET, but "${verb}" says that it changes data, so it is not read-only. Set \`readOnlyHint\` to say which it is.`
  );
}

const TOOL_CHECKS: Checks<Tool> = {
  'long-name': ({ info }, settings) =>
    !settings.search &&
    info.name.length > LONG_NAME &&
    `its name has more than ${LONG_NAME} characters, and hosts add the server's name to it. Give it a shorter \`name\`.`,
  'long-description': ({ info }) =>
    (info.description?.length ?? 0) > LONG_DESCRIPTION &&
    `its description has more than ${LONG_DESCRIPTION} characters, where some hosts cut it. Shorten it.`,
  'acting-get': (tool) => describeActingGet(tool),
  'header-param': ({ info }) => headerParamFaults(info.inputSchema),
};

const PROMPT_CHECKS: Checks<Prompt> = {
  'prompt-name': ({ info }) =>
    !LEGAL_NAME.test(info.name) &&
    'hosts make a command of its name. Give it a `name` of 1 to 64 letters, digits, "_" or "-".',
};

const SERVER_CHECKS: Checks<CheckedCatalog> = {
  'login-in-memory': (_catalog, { id, login, store }) =>
    login &&
    !store &&
    `The MCP server "${id}" keeps its logins in memory, so a restart signs everyone out. Set \`store\`.`,
  'login-scope': ({ entries }, { id, login }) =>
    login &&
    [...new Set(entries.flatMap(({ info }) => info.scopes))]
      .filter((scope) => !Object.hasOwn(login.scopes, scope))
      .map(
        (scope) =>
          `No user of the MCP server "${id}" can allow the scope "${scope}". Add it to \`login.scopes\`.`,
      ),
  'many-tools': ({ tools }, settings) =>
    !settings.search &&
    tools.size > MANY_TOOLS &&
    `The MCP server "${settings.id}" has ${tools.size} tools, and hosts cap the tools of all their servers together (VS Code at 128). Set \`search: true\`, or list fewer for each caller.`,
};

/** Finds what works, but not with every host or probably not as intended. */
export function findWarnings(catalog: CheckedCatalog, settings: Settings): BootWarning[] {
  const warnings: BootWarning[] = [];
  const run = <Subject>(checks: Checks<Subject>, subject: Subject, entry?: Entry): void => {
    for (const kind in checks) {
      const texts = checks[kind]!(subject, settings) || [];
      for (const text of Array.isArray(texts) ? texts : [texts])
        warnings.push({ kind, text, entry });
    }
  };
  for (const entry of catalog.tools.values()) {
    for (const [text, kind] of entry.signature.warningKinds) warnings.push({ kind, text, entry });
    run(TOOL_CHECKS, entry, entry);
    for (const text of viewFaults(entry, catalog.resources))
      warnings.push({ kind: 'app-view', text, entry });
  }
  // `readOnly` has left these tools out, which may surprise the developer if one is a GET.
  for (const entry of catalog.withheld.values())
    run({ 'acting-get': describeActingGet }, entry, entry);
  for (const entry of catalog.prompts.values()) run(PROMPT_CHECKS, entry, entry);
  run(SERVER_CHECKS, catalog);
  return warnings;
}
