import type { Type } from '@nestjs/common';

/** A class and those that it extends, the most basic first. */
export function classChain(type: Type): Type[] {
  const chain: Type[] = [];
  for (let at = type; at?.prototype; at = Object.getPrototypeOf(at) as Type) chain.unshift(at);
  return chain;
}
