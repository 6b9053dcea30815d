import type { JsonValidator, Violation } from '../../schema/json/json-validator.js';
import type { Shape } from '../../schema/shape.js';
import { ArgumentReader } from './argument-reader.js';
import { childPath, isRequired, mustBe, quoted } from './problem-text.js';

export interface Explanation {
  /** Where the arguments do not fit their schema. */
  readonly problems: string[];
  /** What the app's own messages call the other arguments, where that differs. */
  readonly glossary: string[];
}

/** Checks arguments against their schema, so that none of the app's validators runs again. */
export async function explainArguments(
  args: unknown,
  root: Shape,
  validate: JsonValidator,
): Promise<Explanation> {
  const reader = new ArgumentReader('check');
  const violations = await validate(reader.read(args, root));
  // An `if` only sums up the violations of its branch.
  const real = violations.filter(({ keyword }) => keyword !== 'if');
  const faulted = new Set(real.map(pathOf));
  const renamed = [...reader.renamed].filter(([path]) => !faulted.has(path));
  return {
    problems: real.map(describe),
    glossary: renamed.map(([path, name]) => `The app calls ${quoted(path)} ${quoted(name)}.`),
  };
}

function pathOf({ instancePath }: Violation): string {
  return instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce((path, step) => (/^\d+$/.test(step) ? `${path}[${step}]` : childPath(path, step)), '');
}

function describe(violation: Violation): string {
  const { keyword, params, message } = violation;
  const path = pathOf(violation);
  switch (keyword) {
    case 'required':
      return isRequired(childPath(path, String(params.missingProperty)));
    case 'additionalProperties':
      return `${quoted(childPath(path, String(params.additionalProperty)))} is not allowed.`;
    case 'type':
      return mustBe(path, [params.type].flat().map(String).join(' or '));
    case 'enum': {
      const values = (params.allowedValues as unknown[]).map((value) => JSON.stringify(value));
      return `${quoted(path)} must be one of: ${values.join(', ')}.`;
    }
    default:
      return `${quoted(path)} ${message?.replace('NOT', 'not')}.`;
  }
}
