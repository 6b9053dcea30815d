import type { Type } from '@nestjs/common';
import { classChain } from '../../common/classes.js';
import type { ValidationSettings } from '../../nest/pipes.js';
import { intersect } from '../combine-shapes.js';
import type { Condition } from './conditions.js';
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
  readonly validateIf?: Condition;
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

/** class-validator keeps its metadata in a global, so it can be read without loading the package. */
function storage(): Storage | undefined {
  return (globalThis as { classValidatorMetadataStorage?: Storage }).classValidatorMetadataStorage;
}

/** The validators that a pipe with these settings runs on a class, inherited ones included. */
export function readValidators(type: Type, settings: ValidationSettings = {}): Validator[] {
  const all = storage();
  if (!all) return [];
  // Pass only the class and its ancestors, or class-validator scans every class of the app.
  const own = new Map(classChain(type).map((at) => [at, all.validationMetadatas.get(at) ?? []]));
  const { always = false, strictGroups = false, groups } = settings;
  const view = { validationMetadatas: own };
  return all.getTargetValidationMetadatas.call(view, type, '', always, strictGroups, groups);
}

/** The validators on this class, without inherited ones. */
export const readOwnValidators = (type: Type): readonly Validator[] =>
  storage()?.validationMetadatas.get(type) ?? [];

/** Every class of the app that has validators. */
export const validatedClasses = (): Type[] =>
  [...(storage()?.validationMetadatas.keys() ?? [])].filter(
    (type): type is Type => typeof type === 'function',
  );

const checksValue = ({ type }: Validator): boolean =>
  type === 'customValidation' || type === 'isDefined';

/** What these validators together require of one value. */
export function combineValidators(validators: readonly Validator[]): RuleShape {
  if (validators.length === 0) return {};
  // Decorators are recorded from the bottom up.
  const rules = validators.filter(checksValue).map(findRule).reverse();
  if (rules.length <= 1) return rules[0] ?? {};
  const implies = rules.find((rule) => rule.implies)?.implies;
  return Object.assign(rules.reduce(intersect), implies && { implies });
}

/** Whether a validator, if its conditions let it run, refuses a value that is missing, or null. */
export function failsOn(
  value: null | undefined,
  validator: Validator,
  settings: ValidationSettings,
): boolean {
  if (validator.type === 'isDefined') return true;
  const skips = value === null ? settings.skipNullProperties : settings.skipUndefinedProperties;
  if (skips || settings.skipMissingProperties) return false;
  if (validator.type === 'nestedValidation') return value === null;
  if (!checksValue(validator)) return false;
  const { passesUndefined, passesNull = passesUndefined } = findRule(validator);
  return !(value === null ? passesNull : passesUndefined);
}

function findRule(validator: Validator): RuleShape {
  const rule = VALIDATOR_RULES.get(validator.name ?? '');
  try {
    if (rule) return rule(...((validator.constraints ?? []) as never[]));
  } catch {
    // An app's own validator may have a built-in's name and take other arguments.
  }
  return describeCustom(validator);
}

/** A custom validator is never run at boot, so it is described by its fixed message or its name. */
function describeCustom({ message, name, constraintCls, propertyName }: Validator): RuleShape {
  const known = name ?? storage()?.getTargetValidatorConstraints(constraintCls)[0]?.name;
  // A not-null check from an app's own `IsOptional`. The schema already excludes null.
  if (/^(is)?no[nt]null(able)?(constraint|validator)?$/i.test(known ?? '')) return {};
  if (typeof message === 'string' && !/\$(value|constraint|target)/.test(message)) {
    return { notes: [message.replaceAll('$property', propertyName).replace(/(?<![.!?])$/, '.')] };
  }
  return { notes: known ? [`Must pass the check "${known}".`] : [] };
}
