import type ts from 'typescript';
import type { TypeSchema } from '../../types/types-file.interface.js';
import type { Compiler } from './compiler.js';
import { compareText } from './name-types.js';

const readValue = (type: ts.Type) => (type as ts.StringLiteralType | ts.NumberLiteralType).value;

/** One schema for each kind of literal among a union's members, such as its strings. */
export function convertLiterals(
  members: readonly ts.Type[],
  { TypeFlags, checker }: Compiler,
): TypeSchema[] {
  const select = (flag: number): ts.Type[] => members.filter(({ flags }) => flags & flag);
  const strings = select(TypeFlags.StringLiteral).map(readValue).map(String).sort(compareText);
  const numbers = select(TypeFlags.NumberLiteral).sort((a, b) => +readValue(a) - +readValue(b));
  const booleans = select(TypeFlags.BooleanLiteral).map(
    (one) => checker.typeToString(one) === 'true',
  );
  // An agent needs the names of a numeric enum's members to know what each number means.
  const enumNames = numbers.every(({ flags }) => flags & TypeFlags.EnumLiteral)
    ? numbers.map((one) => one.getSymbol()?.name ?? '')
    : undefined;

  const schemas: TypeSchema[] = [];
  if (strings.length > 0) schemas.push({ enum: strings });
  if (numbers.length > 0) schemas.push({ enum: numbers.map(readValue), enumNames });
  if (booleans.length > 0)
    schemas.push(booleans.length > 1 ? { type: 'boolean' } : { enum: booleans });
  if (select(TypeFlags.BigIntLiteral).length > 0) schemas.push({ type: 'integer' });
  return schemas;
}
