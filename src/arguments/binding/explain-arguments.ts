import type { createValidatorFactory, Violation } from '../../schema/json/json-validator.js';
import { withBoundChecks } from '../../schema/json/bound-checks.js';
import { writeJsonSchema } from '../../schema/json/write-json-schema.js';
import type { Shape } from '../../schema/shape.js';
import { PublishedForm } from './as-published.js';
import { childPath, isRequired, mustBe, quoted } from './problem-text.js';

/**
 * How many values an explanation checks. It is limited because it can run before the route's
 * guards.
 */
const BUDGET = 6000;
/** Keywords that a list or an object may fail only because the budget cut it short. */
const COMPLETENESS_KEYWORDS = new Set(['required', 'minItems', 'minProperties']);

export interface Explanation {
  /** Where the arguments do not fit their schema. */
  readonly problems: string[];
  /** Sentences that give the app's own name for an argument, where its messages may use that. */
  readonly glossary: string[];
}

/**
 * Checks arguments against the JSON Schema, so that none of the app's validators has to run again.
 */
export interface Explainer {
  /** Takes a fixed amount of work, however large the values are. */
  explain(values: unknown): Promise<Explanation>;
  /** Looks at every value with every rule, and stops at the first fault. */
  firstFault(values: unknown): Promise<string[]>;
}

export function createExplainer(
  root: Shape,
  keptLevels: number,
  validatorFor: ReturnType<typeof createValidatorFactory>,
): Explainer {
  const schema = () => writeJsonSchema(root, 'check', keptLevels).schema;
  const findAll = validatorFor(() => withBoundChecks(schema()));
  const findFirst = validatorFor(schema, 'first');

  return {
    async explain(values) {
      const form = new PublishedForm(values, root, { budget: BUDGET, isLoose: true });
      const { cut, renamed } = form;
      const isFromCutting = (violation: Violation): boolean =>
        violation.keyword === 'uniqueItems' ||
        (COMPLETENESS_KEYWORDS.has(violation.keyword) && cut.has(readPath(violation)));
      const found = (await findAll(form.value)).filter(isOwnFault);
      const real = cut.size > 0 ? found.filter((one) => !isFromCutting(one)) : found;
      const faulted = new Set(real.map(readPath));
      return {
        problems: real.map(describe),
        glossary: [...renamed]
          .filter(([path]) => !faulted.has(path))
          .map(([path, name]) => `The app calls ${quoted(path)} ${quoted(name)}.`),
      };
    },

    async firstFault(values) {
      const { value } = new PublishedForm(values, root, { isLoose: true });
      return (await findFirst(value)).filter(isOwnFault).map(describe);
    },
  };
}

/** An `if` error only repeats the errors of its branch. */
const isOwnFault = ({ keyword }: Violation): boolean => keyword !== 'if';

function readPath({ instancePath }: Violation): string {
  return instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce((path, step) => (/^\d+$/.test(step) ? `${path}[${step}]` : childPath(path, step)), '');
}

function describe(violation: Violation): string {
  const { keyword, params, message } = violation;
  const path = readPath(violation);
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
