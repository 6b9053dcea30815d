import type { Type } from '@nestjs/common';

/** A class and the classes that it extends, base class first. */
export function classChain(type: Type): Type[] {
  const chain: Type[] = [];
  for (let at = type; at?.prototype; at = Object.getPrototypeOf(at) as Type) chain.unshift(at);
  return chain;
}

// The random names that mixin() gives a class, and Reflector.createDecorator() gives a key.
export const RANDOM_NAME = /^[\da-f]{21}$/;

/** The name of a class, or of an object's class. It avoids the random name of a mixin. */
export function getClassName(value: object): string {
  const type = typeof value === 'function' ? value : value.constructor;
  const name = RANDOM_NAME.test(type?.name)
    ? /^class (?!extends\b)([\w$]+)/.exec(String(type))?.[1]
    : type?.name;
  return name && name !== 'Object' ? name : '(unnamed)';
}
