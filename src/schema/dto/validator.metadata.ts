import type { Type } from '@nestjs/common';
import { classChain } from '../../common/class-chain.js';
import type { ValidationSettings } from '../../nest/pipes.js';
import { intersect } from '../combine-shapes.js';
import { VALIDATOR_RULES, type RuleShape } from './validator-rules.js';

/** One decorator of class-validator on one property. */
export interface Validator {
  readonly type: string;
  readonly name?: string;
  readonly propertyName: string;
  readonly constraints?: readonly unknown[];
  readonly constraintCls?: Type;
  readonly each?: boolean;
  readonly message?: unknown;
  readonly validateIf?: unknown;
}

interface Storage {
  readonly validationMetadatas: Map<unknown, Validator[]>;
  getTargetValidationMetadatas(
    type: Type,
    schema: string,
    always: boolean,
    strictGroups: boolean,
    groups?: readonly string[],
  ): Validator[];
  getTargetValidatorConstraints(type: unknown): { name?: string }[];
}

/** Every copy of class-validator shares this, so an app that has no validators never loads one. */
function storage(): Storage | undefined {
  return (globalThis as { classValidatorMetadataStorage?: Storage }).classValidatorMetadataStorage;
}

/** The validators that a pipe with these settings runs on a class, inherited ones included. */
export function validatorsOf(type: Type, settings: ValidationSettings = {}): Validator[] {
  const all = storage();
  if (!all) return [];
  // The look-up scans every class of the app for ancestors; this view holds only the real ones.
  const own = new Map(classChain(type).map((at) => [at, all.validationMetadatas.get(at) ?? []]));
  const { always = false, strictGroups = false, groups } = settings;
  const view = { validationMetadatas: own };
  return all.getTargetValidationMetadatas.call(view, type, '', always, strictGroups, groups);
}

const checksValue = ({ type }: Validator): boolean =>
  type === 'customValidation' || type === 'isDefined';

/** What these validators together say of one value. */
export function shapeOfValidators(validators: readonly Validator[]): RuleShape {
  // Decorators are recorded from the bottom up.
  const rules = validators.filter(checksValue).map(ruleOf).reverse();
  if (rules.length <= 1) return rules[0] ?? {};
  const implies = rules.find((rule) => rule.implies)?.implies;
  return implies ? { ...rules.reduce(intersect), implies } : rules.reduce(intersect);
}

/** Whether one pipe's validators for a property refuse a request in which it is missing, or null. */
export function refuses(
  value: null | undefined,
  validators: readonly Validator[],
  settings: ValidationSettings,
): boolean {
  if (validators.some(({ type }) => type === 'conditionalValidation')) return false;
  const skips = value === null ? settings.skipNullProperties : settings.skipUndefinedProperties;
  return validators.some((validator) => {
    if (validator.validateIf) return false;
    if (validator.type === 'isDefined') return true;
    if (skips || settings.skipMissingProperties) return false;
    if (validator.type === 'nestedValidation') return value === null;
    if (!checksValue(validator)) return false;
    const [allowed] = validator.constraints ?? [];
    if (value === null && validator.name === 'isIn' && [allowed].flat().includes(null))
      return false;
    return !ruleOf(validator).passesUndefined;
  });
}

function ruleOf(validator: Validator): RuleShape {
  const rule = VALIDATOR_RULES.get(validator.name ?? '');
  try {
    if (rule) return rule(...((validator.constraints ?? []) as never[]));
  } catch {
    // An app's own validator may bear a built-in name and take other arguments.
  }
  return { notes: describeCustom(validator) };
}

/** A custom validator is never run at boot, so only its fixed message or its name can speak. */
function describeCustom({ message, name, constraintCls, propertyName }: Validator): string[] {
  if (typeof message === 'string' && !/\$(value|constraint|target)/.test(message)) {
    return [message.replaceAll('$property', propertyName).replace(/(?<![.!?])$/, '.')];
  }
  const known = name ?? storage()?.getTargetValidatorConstraints(constraintCls)[0]?.name;
  return known ? [`Must pass the check "${known}".`] : [];
}
