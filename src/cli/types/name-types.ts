// Names and orders types so that the file is the same from each compiler and from run to run.

import type ts from 'typescript';
import { findBuiltInName, findElementType, isList } from './classify-type.js';
import type { Compiler } from './compiler.js';
import { findDataProperties } from './object-members.js';

/** Each of these names many types. Numbering those would rename them whenever a route is added. */
const UTILITY_TYPES = /^(?:Partial|Required|Readonly|Pick|Omit|Record)$/;

/** Unlike `localeCompare`, it is the same on every machine. */
export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** The compiler calls an inline type `__type`. */
function findDeclaredName(type: ts.Type, compiler: Compiler): string | undefined {
  const name = compiler.getAliasName(type) ?? type.getSymbol()?.name;
  return name?.startsWith('__') ? undefined : name;
}

/** Gives each of the file's definitions a name of its own. */
export class DefinitionNames {
  private readonly taken = new Set<string>();

  constructor(private readonly compiler: Compiler) {}

  /** `fallback` says where the type is used, such as `CatsController.create.body`. */
  choose(type: ts.Type, fallback: string): string {
    const declared = findDeclaredName(type, this.compiler);
    const isUsable = declared && !this.taken.has(declared) && !UTILITY_TYPES.test(declared);
    const base = (isUsable ? declared : fallback).replace(/[^\p{L}\p{N}_$.]/gu, '_');
    let name = base;
    for (let count = 2; this.taken.has(name); count++) name = `${base}${count}`;
    this.taken.add(name);
    return name;
  }
}

/** Each compiler gives a union's members in an order of its own. */
export function sortMembers(members: readonly ts.Type[], compiler: Compiler): readonly ts.Type[] {
  if (members.length < 2) return members;
  return members
    .map((type) => ({ type, key: toSortKey(type, 2, compiler) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ type }) => type);
}

/** A type's name and its first `levels` levels, such as `{Sms kind:"sms",phone:string}`. */
function toSortKey(type: ts.Type, levels: number, compiler: Compiler): string {
  const { checker, TypeFlags } = compiler;
  if (type.flags & TypeFlags.Union) {
    const keys = compiler.getMembers(type).map((one) => toSortKey(one, levels, compiler));
    return keys.sort(compareText).join('|');
  }
  if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection)))
    return checker.typeToString(type);
  const name = findDeclaredName(type, compiler) ?? '';
  if (levels <= 1 || findBuiltInName(type, compiler) === 'Date') return name;
  if (isList(type, compiler)) {
    const elements = checker.isTupleType(type)
      ? checker.getTypeArguments(type as ts.TypeReference)
      : [findElementType(type, compiler) ?? []].flat();
    return `[${elements.map((one) => toSortKey(one, levels - 0.5, compiler)).join()}]`;
  }
  const properties = findDataProperties(type, compiler).map(
    (one) => `${one.name}:${toSortKey(one.type, 1, compiler)}`,
  );
  return `{${name} ${properties.join()}}`;
}
