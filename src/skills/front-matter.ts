import { isUtf8 } from 'node:buffer';
import { load, YAMLException } from 'js-yaml';
import { ConfigurationError } from '../common/configuration.error.js';
import { isRecord } from '../common/objects.js';

/** The YAML between the first two lines of `---`. */
const FRONT_MATTER = /(?<=^---\r?\n)(?:.*\r?\n)*?(?=---[\t ]*(?:\r?\n|$))/;

/** Aliases of aliases multiply, and a few lines of them could fill the memory. */
const MAX_ALIASES = 20;

const EXAMPLE_FRONT_MATTER =
  '"---", "name: <the folder\'s name>", "description: <when to use the skill>" and "---"';

/** The fix for each kind of fault that the SDK finds in a SKILL.md. */
const FIXES: readonly (readonly [fault: RegExp, fix: string])[] = [
  [/not valid UTF-8/, 'Save it as UTF-8.'],
  [
    /must begin with|no closing|must contain string|must be a mapping/,
    `Begin it with the lines ${EXAMPLE_FRONT_MATTER}.`,
  ],
  [/^frontmatter name/, 'Give the folder and `name` the same name, such as "triage-issues".'],
  [
    /^frontmatter (description|compatibility)/,
    'Write a short text there, and put the rest in the body.',
  ],
  [/^frontmatter metadata/, 'Put each of its values in quotes, such as version: "1.0".'],
];

/** A fault as the SDK words it, with its fix. */
export function explainFault(fault: string): string {
  const fix = FIXES.find(([pattern]) => pattern.test(fault))?.[1] ?? 'Correct the file.';
  return `${fault}. ${fix}`;
}

/**
 * Hosts look for exactly `---` at the start of a SKILL.md. This removes what editors leave around
 * it: a byte order mark, blank lines before it and spaces after it.
 */
export function tidyOpening(skillFile: Buffer): Buffer {
  if (!isUtf8(skillFile)) return skillFile;
  return Buffer.from(skillFile.toString().replace(/^\s*---[\t ]*(?=\r?\n)/, '---'));
}

/**
 * Writes the front matter again, each value as JSON on one line. Hosts that are built on the SDK
 * read only simple YAML, and would refuse a quoted text that a formatter has wrapped.
 */
export function simplifyFrontMatter(skillFile: Buffer): Buffer {
  const simplify = (yaml: string): string => {
    const fields = parseYaml(yaml);
    if (!isRecord(fields)) return yaml;
    const writeKey = (key: string): string =>
      /^[a-z][\w-]*$/.test(key) ? key : JSON.stringify(key);
    const lines = Object.entries(fields).map(
      ([key, value]) => `${writeKey(key)}: ${JSON.stringify(value)}\n`,
    );
    return lines.join('');
  };
  return Buffer.from(skillFile.toString().replace(FRONT_MATTER, simplify));
}

function parseYaml(yaml: string): unknown {
  try {
    return load(yaml, { maxAliases: MAX_ALIASES });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The parser counts from 0, and from the line after the first `---`.
    const place = error.mark ? ` in line ${error.mark.line + 2}` : '';
    throw new ConfigurationError([
      `SKILL.md has invalid YAML${place}: ${error.reason}. Correct it. A value that holds ": " or starts with a symbol must be in quotes.`,
    ]);
  }
}
