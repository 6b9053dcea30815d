import type { Type } from '@nestjs/common';
import { classChain } from '../../common/classes.js';
import { readHandlerParameters } from '../../nest/handler-parameters.js';
import {
  documentedProperties,
  documentedTypes,
  readExtraModels,
  readModelName,
} from '../../nest/swagger.js';
import { unwrap } from './swagger.metadata.js';
import { validatedClasses } from './validator.metadata.js';

type ModelsByName = ReadonlyMap<string, readonly Type[]>;

/** Finds the class that a `$ref` names. As in Swagger's document, the whole app shares the names. */
export class SwaggerModels {
  private reachable?: ModelsByName;
  private validated?: ModelsByName;

  constructor(private readonly controllers: () => readonly Type[]) {}

  /**
   * `owners` are the classes and methods around the `$ref`, whose `@ApiExtraModels()` come first.
   */
  find(ref: string, owners: readonly object[]): Type | undefined {
    const name = ref.slice(ref.lastIndexOf('/') + 1);
    const near = owners
      .flatMap(readExtraModels)
      .find((model) => model.name === name || readModelName(model) === name);
    if (near) return near;
    const named =
      (this.reachable ??= byName(modelsReachedFrom(this.controllers()))).get(name) ??
      // The `extraModels` of `createDocument()` cannot be read, so search all classes with
      // validators.
      (this.validated ??= byName(validatedClasses())).get(name);
    return named?.length === 1 ? named[0] : undefined;
  }
}

function byName(models: Iterable<Type>): ModelsByName {
  const named = new Map<string, Type[]>();
  for (const model of models) {
    const name = readModelName(model);
    named.set(name, [...(named.get(name) ?? []), model]);
  }
  return named;
}

/** The classes that the controllers take, return or declare, and those of their properties. */
function modelsReachedFrom(controllers: readonly Type[]): Set<Type> {
  const models = new Set<Type>();
  const add = (declared: unknown): void => {
    const type = unwrap(declared);
    if (Array.isArray(type)) type.forEach(add);
    else if (typeof type === 'function' && type.prototype) models.add(type as Type);
  };
  for (const controller of controllers) {
    documentedTypes(controller).forEach(add);
    for (const [name, method] of listMethods(controller)) {
      documentedTypes(method).forEach(add);
      for (const { kind, type } of readHandlerParameters(controller, name))
        if (kind !== 'other') add(type);
    }
  }
  // A set's iterator also visits what is added on the way.
  for (const model of models) {
    readExtraModels(model).forEach(add);
    try {
      for (const { type } of documentedProperties(model).values()) add(type);
    } catch {
      // A lazy type that throws, in a class that perhaps no tool uses, must not stop the boot.
    }
  }
  return models;
}

function listMethods(type: Type): [string, object][] {
  return classChain(type)
    .flatMap(({ prototype }) => Object.entries(Object.getOwnPropertyDescriptors(prototype)))
    .filter(([name, { value }]) => name !== 'constructor' && typeof value === 'function')
    .map(([name, { value }]) => [name, value]);
}
