import type { ValidationSettings } from '../../nest/pipes.js';
import { evaluateConditions, type Condition, type Applicability } from './conditions.js';
import { failsOn, type Validator } from './validator.metadata.js';

const NEVER: Applicability = { applies: 'never', dependsOn: [] };

/** `@IsOptional()` is known by name, which saves calling its condition. */
const isOptionalRule = ({ type, name }: Validator): boolean =>
  type === 'conditionalValidation' && name === 'isOptional';

/** Whether the pipes always, never or sometimes refuse a property that is missing, or null. */
export function whenRefused(
  value: null | undefined,
  byPipe: readonly (readonly Validator[])[],
  pipes: readonly ValidationSettings[],
): Applicability {
  let sometimes: Applicability | undefined;
  for (const [index, settings] of pipes.entries()) {
    const validators = byPipe[index] ?? [];
    if (validators.some(isOptionalRule)) continue;
    const shared = validators
      .filter(({ type }) => type === 'conditionalValidation')
      .map(({ constraints }) => constraints?.[0] as Condition);
    for (const validator of validators) {
      if (!failsOn(value, validator, settings)) continue;
      const { validateIf, propertyName } = validator;
      const verdict = evaluateConditions(
        validateIf ? [...shared, validateIf] : shared,
        propertyName,
        value,
      );
      if (verdict.applies === 'always') return verdict;
      if (verdict.applies === 'sometimes') sometimes ??= verdict;
    }
  }
  return sometimes ?? NEVER;
}

export const isConditional = ({ type, validateIf }: Validator): boolean =>
  type === 'conditionalValidation' || !!validateIf;

/** The note for a field that is required depending on the fields with these names. */
export function describeCondition(names: readonly string[]): string {
  const others = names.map((name) => JSON.stringify(name)).join(' and ');
  return others ? `May be required, depending on ${others}.` : 'May be required.';
}
