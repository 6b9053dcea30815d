import type ts from 'typescript';
import type { ParameterTypes } from '../../types/types-file.interface.js';
import { splitUnion } from './classify-type.js';
import type { Compiler } from './compiler.js';
import {
  findNodes,
  isDeclaredByNest,
  readCall,
  readDecorators,
  readStrings,
  type DecoratorUse,
} from './syntax.js';

/** One `@Body()`, `@Query()` or `@Param()`. */
export interface ArgumentParameter extends Omit<ParameterTypes, 'schema'> {
  /** Such as `@Body('tags')`. */
  readonly label: string;
  readonly declaration: ts.ParameterDeclaration;
  /** What the request holds: the declared type, or the input of a pipe that converts it. */
  readonly type: ts.Type;
  /** The name of that pipe. */
  readonly convertedBy?: string | undefined;
}

const PLACES = new Map<string | undefined, ParameterTypes['in']>([
  ['Body', 'body'],
  ['Query', 'query'],
  ['Param', 'params'],
]);

const isArgumentDecorator = ({ name, isFromNest }: DecoratorUse): boolean =>
  isFromNest && PLACES.has(name);

/** Finds Nest's decorator inside one of the app's, such as `const ValidBody = () => Body(pipe)`. */
function unwrap(decorator: DecoratorUse, compiler: Compiler): DecoratorUse | undefined {
  if (isArgumentDecorator(decorator)) return decorator;
  if (!decorator.declaration || decorator.isFromNest) return undefined;
  return findNodes<ts.CallExpression>(decorator.declaration, compiler.SyntaxKind.CallExpression)
    .map((call) => readCall(call, compiler))
    .find(isArgumentDecorator);
}

/** `'id'` for `@Body('id')`, `''` for `@Body()`, and `undefined` for a key that is computed. */
function readKey([first]: readonly ts.Expression[], compiler: Compiler): string | undefined {
  if (!first) return '';
  const { flags } = compiler.checker.getTypeAtLocation(first);
  // Anything but a string is a pipe or options.
  return flags & compiler.TypeFlags.Object ? '' : readStrings(first, compiler)?.[0];
}

/**
 * If one of the app's pipes turns one type into another, the request holds the pipe's input, and not
 * the handler's parameter. We assume that a pipe which returns `any` or its input only validates.
 */
function findConversion(
  pipe: ts.Expression,
  compiler: Compiler,
): Pick<ArgumentParameter, 'type' | 'convertedBy'> | undefined {
  const { checker, SignatureKind, TypeFlags } = compiler;
  const given = checker.getTypeAtLocation(pipe);
  const [construct] = checker.getSignaturesOfType(given, SignatureKind.Construct);
  const instance = construct ? checker.getReturnTypeOfSignature(construct) : given;
  const transform = checker.getPropertyOfType(instance, 'transform');
  if (!transform || isDeclaredByNest(compiler.getDeclarations(transform)[0])) return undefined;
  const [call] = checker.getSignaturesOfType(
    checker.getTypeOfSymbol(transform),
    SignatureKind.Call,
  );
  const [value] = call?.getParameters() ?? [];
  if (!call || !value) return undefined;
  const input = checker.getTypeOfSymbol(value);
  const output = checker.getAwaitedType(checker.getReturnTypeOfSignature(call)) ?? input;
  const isUntyped = output.flags & (TypeFlags.Any | TypeFlags.Unknown | TypeFlags.TypeParameter);
  if (isUntyped || output === input) return undefined;
  return { type: input, convertedBy: instance.getSymbol()?.name ?? 'a pipe' };
}

/**
 * Decorators come from `declaration`, which may be in a generic base class. Types come from `method`,
 * the controller's own member, in which the type arguments are filled in.
 */
export function findArgumentParameters(
  method: ts.Symbol,
  declaration: ts.MethodDeclaration,
  compiler: Compiler,
): ArgumentParameter[] {
  const { checker, SignatureKind, TypeFlags } = compiler;
  return [...declaration.parameters].flatMap((parameter, index) => {
    const [decorator] = readDecorators(parameter, compiler).flatMap(
      (one) => unwrap(one, compiler) ?? [],
    );
    if (!decorator) return [];

    const calls = checker.getSignaturesOfType(checker.getTypeOfSymbol(method), SignatureKind.Call);
    const symbol = calls.length === 1 ? calls[0]!.getParameters()[index] : undefined;
    const type = symbol ? checker.getTypeOfSymbol(symbol) : checker.getTypeAtLocation(parameter);
    const members = splitUnion(type, compiler);
    const isOptional =
      parameter.questionToken ??
      parameter.initializer ??
      members.find(
        ({ flags }) => flags & (TypeFlags.Undefined | TypeFlags.Any | TypeFlags.Unknown),
      );
    const key = readKey(decorator.args, compiler);
    return {
      index,
      in: PLACES.get(decorator.name)!,
      key,
      ...(key !== '' && isOptional && { optional: true as const }),
      label: `@${decorator.name}(${key ? `'${key}'` : ''})`,
      declaration: parameter,
      type,
      ...decorator.args.map((pipe) => findConversion(pipe, compiler)).find(Boolean),
    };
  });
}
