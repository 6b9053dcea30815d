// Tells what a TypeScript type stands for in a JSON request.

import type ts from 'typescript';
import type { TypeSchema } from '../../types/types-file.interface.js';
import type { Compiler } from './compiler.js';

const BUILT_IN_FILE = /\/lib\.[\w.]+\.d\.ts$|\/@types\/node\//;
const VALUE_CLASSES = new Map<string | undefined, TypeSchema>([
  ['Date', { type: 'string', format: 'date-time' }],
  ['String', { type: 'string' }],
  ['Number', { type: 'number' }],
  ['Boolean', { type: 'boolean' }],
]);
/** Such as `StringFieldUpdateOperationsInput`, or `UserCreatetagsInput` for a list. */
const PRISMA_OPERATION = /(?:FieldUpdateOperations|(?:Create|Update)[a-z]\w*)Input$/;

const isBuiltIn = (declaration: ts.Node | undefined): boolean =>
  BUILT_IN_FILE.test(declaration?.getSourceFile().fileName ?? '');

/** The members of a union, or else the type itself. */
export const splitUnion = (type: ts.Type, compiler: Compiler): readonly ts.Type[] =>
  type.flags & compiler.TypeFlags.Union ? compiler.getMembers(type) : [type];

/** An array or a tuple. */
export const isList = (type: ts.Type, { checker, TypeFlags }: Compiler): boolean =>
  !!(type.flags & TypeFlags.Object) && checker.isArrayLikeType(type);

/** True for `[string, number?]`, and false for `[string, ...number[]]`. */
export function isFixedTuple(type: ts.Type, { checker, TypeFlags }: Compiler): boolean {
  const length = checker.isTupleType(type) && checker.getPropertyOfType(type, 'length');
  return !!length && !(checker.getTypeOfSymbol(length).flags & TypeFlags.Number);
}

export const isFunction = (
  type: ts.Type,
  { checker, SignatureKind, TypeFlags }: Compiler,
): boolean =>
  !!(type.flags & TypeFlags.Object) &&
  checker.getSignaturesOfType(type, SignatureKind.Call).length > 0;

export function findElementType(list: ts.Type, compiler: Compiler): ts.Type | undefined {
  return compiler.getIndexType(list, compiler.TypeFlags.NumberLike);
}

/** Such as `Date` or `Map`. Not `Partial<T>`: it is built in too, but its fields are the app's. */
export function findBuiltInName(type: ts.Type, compiler: Compiler): string | undefined {
  const symbol = type.getSymbol();
  if (!symbol || symbol.name.startsWith('__')) return undefined;
  return isBuiltIn(compiler.getDeclarations(symbol)[0]) ? symbol.name : undefined;
}

/**
 * The schema of an object that JSON holds as a single value, such as a `Date`, a `Decimal` or an
 * `ObjectId`. It goes by where methods are declared, so it also knows `DeepPartial<Date>`.
 */
export function findValueSchema(type: ts.Type, compiler: Compiler): TypeSchema | undefined {
  const { checker, SignatureKind, SyntaxKind, TypeFlags } = compiler;
  const valueClass = compiler
    .getDeclarations(checker.getPropertyOfType(type, 'valueOf'))
    .filter(isBuiltIn)
    .map(({ parent }) => VALUE_CLASSES.get((parent as Partial<ts.InterfaceDeclaration>).name?.text))
    .find(Boolean);
  if (valueClass) return valueClass;

  const toJson = checker.getPropertyOfType(type, 'toJSON');
  if (!toJson) return undefined;
  const [declaration] = compiler.getDeclarations(toJson) as ts.MethodDeclaration[];
  const [call] = checker.getSignaturesOfType(checker.getTypeOfSymbol(toJson), SignatureKind.Call);
  const givesText = call
    ? checker.getReturnTypeOfSignature(call).flags & TypeFlags.String
    : declaration?.type?.kind === SyntaxKind.StringKeyword;
  return givesText ? { type: 'string' } : undefined;
}

/** The `string` of an intersection such as `string & { __brand: 'UserId' }`, or its list. */
export function findBrandedType(type: ts.Type, compiler: Compiler): ts.Type | undefined {
  const { TypeFlags } = compiler;
  const isObject = ({ flags }: ts.Type) => flags & (TypeFlags.Object | TypeFlags.NonPrimitive);
  return compiler.getMembers(type).find((one) => !isObject(one) || isList(one, compiler));
}

/** Whether these members of a union allow any JSON, as those of Prisma's `JsonValue` do. */
export function isAnyJson(members: readonly ts.Type[], compiler: Compiler): boolean {
  const { checker, TypeFlags } = compiler;
  const has = (flag: number): boolean => members.some(({ flags }) => flags & flag);
  const isDictionary = (one: ts.Type): boolean =>
    !!(one.flags & TypeFlags.Object) &&
    checker.getIndexInfosOfType(one).length > 0 &&
    !isList(one, compiler);
  return (
    [TypeFlags.String, TypeFlags.Number, TypeFlags.BooleanLiteral].every(has) &&
    members.some(isDictionary)
  );
}

/** Leaves out the members of a union that an agent cannot send, or has no need to. */
export function selectSendable(members: readonly ts.Type[], compiler: Compiler): ts.Type[] {
  const { StringLike, NumberLike, BooleanLike, Null, VoidLike } = compiler.TypeFlags;
  const hasPlainForm = members.some(
    (one) => one.flags & (StringLike | NumberLike | BooleanLike) || isList(one, compiler),
  );
  return members.filter((one) => {
    // Prisma's filters take a `FieldRef` in place of a value, and only code can make one.
    const needsCode = isFunction(one, compiler) || one.getSymbol()?.name === 'FieldRef';
    if (one.flags & (Null | VoidLike) || needsCode) return false;
    return !(hasPlainForm && (isPrismaOperation(one, compiler) || requiresMethod(one, compiler)));
  });
}

/** An interface such as the `DecimalJsLike` that Prisma takes in place of a number. */
function requiresMethod(type: ts.Type, compiler: Compiler): boolean {
  const { checker, SymbolFlags, TypeFlags } = compiler;
  if (!(type.flags & TypeFlags.Object) || isList(type, compiler)) return false;
  const isClass = (type.getSymbol()?.flags ?? 0) & SymbolFlags.Class;
  if (isClass || findBuiltInName(type, compiler) || findValueSchema(type, compiler)) return false;
  return checker
    .getPropertiesOfType(type)
    .some(({ flags }) => flags & SymbolFlags.Method && !(flags & SymbolFlags.Optional));
}

/**
 * Prisma lets every field be `value` or `{ set: value }`. A schema has one type for each value, so
 * listing both would hide the field's own type and enum. Either form still reaches the handler.
 */
function isPrismaOperation(type: ts.Type, compiler: Compiler): boolean {
  return (
    PRISMA_OPERATION.test(compiler.getAliasName(type) ?? '') &&
    !!compiler.checker.getPropertyOfType(type, 'set')
  );
}
