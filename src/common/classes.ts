import type { Type } from '@nestjs/common';

/** A class and those that it extends, the most basic first. */
export function classChain(type: Type): Type[] {
  const chain: Type[] = [];
  for (let at = type; at?.prototype; at = Object.getPrototypeOf(at) as Type) chain.unshift(at);
  return chain;
}

// What mixin() names a class, and Reflector.createDecorator() a key: new in each process.
export const RANDOM_NAME = /^[\da-f]{21}$/;

/** The name of a class, or of an object's class, that is the same in every run. */
export function nameOf(value: object): string {
  const type = typeof value === 'function' ? value : value.constructor;
  const name = RANDOM_NAME.test(type?.name)
    ? /^class (?!extends\b)([\w$]+)/.exec(String(type))?.[1]
    : type?.name;
  return name && name !== 'Object' ? name : '(unnamed)';
}
