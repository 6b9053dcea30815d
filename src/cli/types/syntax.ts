// Reads decorators and other parts of the syntax tree, in ways that work with every compiler.

import type ts from 'typescript';
import type { Compiler } from './compiler.js';

/** A decorator as it is written on a class, a method, a property or a parameter. */
export interface DecoratorUse {
  /** The name under which it was declared, whatever an import calls it. */
  readonly name: string | undefined;
  readonly isFromNest: boolean;
  readonly declaration: ts.Declaration | undefined;
  readonly args: readonly ts.Expression[];
}

export const isDeclaredByNest = (declaration: ts.Node | undefined): boolean =>
  !!declaration?.getSourceFile().fileName.includes('/@nestjs/common/');

export const getModifiers = (node: ts.Node): readonly ts.ModifierLike[] =>
  (node as ts.MethodDeclaration).modifiers ?? [];

/** What a class or an interface extends. */
export function getBases(node: ts.Node, compiler: Compiler): ts.ExpressionWithTypeArguments[] {
  return [...((node as ts.InterfaceDeclaration).heritageClauses ?? [])]
    .filter(({ token }) => token === compiler.SyntaxKind.ExtendsKeyword)
    .flatMap(({ types }) => [...types]);
}

/** Finds what `Body('id')` calls, or what a bare name such as `Body` refers to. */
export function readCall(expression: ts.Expression, compiler: Compiler): DecoratorUse {
  const { checker, SyntaxKind, SymbolFlags } = compiler;
  const call =
    expression.kind === SyntaxKind.CallExpression ? (expression as ts.CallExpression) : undefined;
  let symbol = checker.getSymbolAtLocation(call?.expression ?? expression);
  if (symbol && symbol.flags & SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const [declaration] = compiler.getDeclarations(symbol);
  return {
    name: symbol?.name,
    isFromNest: isDeclaredByNest(declaration),
    declaration,
    args: [...(call?.arguments ?? [])],
  };
}

export function readDecorators(node: ts.Node, compiler: Compiler): DecoratorUse[] {
  return getModifiers(node).flatMap((modifier) =>
    modifier.kind === compiler.SyntaxKind.Decorator
      ? readCall((modifier as ts.Decorator).expression, compiler)
      : [],
  );
}

/** The nodes of one kind at any depth below `root`, in the order of the text. */
export function findNodes<Found extends ts.Node>(root: ts.Node, kind: Found['kind']): Found[] {
  const found: Found[] = [];
  const visit = (node: ts.Node): void => {
    if (node.kind === kind) found.push(node as Found);
    node.forEachChild(visit);
  };
  visit(root);
  return found;
}

/** The value of a string or a list of strings, if each is a literal, a constant or an enum's member. */
export function readStrings(expression: ts.Expression, compiler: Compiler): string[] | undefined {
  if (expression.kind === compiler.SyntaxKind.ArrayLiteralExpression) {
    const all = [...(expression as ts.ArrayLiteralExpression).elements].map((element) =>
      readStrings(element, compiler),
    );
    return all.every((one) => one !== undefined) ? all.flat() : undefined;
  }
  const type = compiler.checker.getTypeAtLocation(expression);
  const isLiteral = type.flags & compiler.TypeFlags.StringLiteral;
  return isLiteral ? [(type as ts.StringLiteralType).value] : undefined;
}
