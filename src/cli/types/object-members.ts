import type ts from 'typescript';
import { isFunction, splitUnion } from './classify-type.js';
import type { Compiler } from './compiler.js';
import { getBases, getModifiers, readDecorators } from './syntax.js';

/** A property that a request can hold. */
export interface DataProperty {
  readonly name: string;
  readonly type: ts.Type;
  readonly isOptional: boolean;
  /** It has `@Transform()`, so `type` is what the handler gets, and perhaps not what is sent. */
  readonly isTransformed: boolean;
  readonly declaration: ts.Declaration | undefined;
}

/** `__@` starts the compiler's name for a symbol key, and `__brand` exists only in types. */
const NOT_A_KEY = /^__(?:@|brand|proto__$)/;

export function isNonPublic(declaration: ts.Declaration, { SyntaxKind }: Compiler): boolean {
  const { PrivateIdentifier, PrivateKeyword, ProtectedKeyword } = SyntaxKind;
  return (
    (declaration as ts.NamedDeclaration).name?.kind === PrivateIdentifier ||
    getModifiers(declaration).some(
      ({ kind }) => kind === PrivateKeyword || kind === ProtectedKeyword,
    )
  );
}

/** It goes by the declaration, because a mapped type turns a method into a property. */
const isMethod = ({ kind }: ts.Declaration, { SyntaxKind }: Compiler): boolean =>
  kind === SyntaxKind.MethodDeclaration || kind === SyntaxKind.MethodSignature;

/** The compilers order the keys of a mapped type differently, so this goes by the source text. */
function compareByPosition(a: DataProperty, b: DataProperty): number {
  const getFileName = ({ declaration }: DataProperty): string =>
    declaration?.getSourceFile().fileName ?? '';
  if (getFileName(a) !== getFileName(b)) return getFileName(a) < getFileName(b) ? -1 : 1;
  return (a.declaration?.pos ?? 0) - (b.declaration?.pos ?? 0) || (a.name < b.name ? -1 : 1);
}

export function findDataProperties(owner: ts.Type, compiler: Compiler): DataProperty[] {
  const { checker, SymbolFlags, TypeFlags } = compiler;
  const properties = checker.getPropertiesOfType(owner).flatMap((symbol): DataProperty[] => {
    const { name, flags } = symbol;
    const isGetterOnly = flags & SymbolFlags.GetAccessor && !(flags & SymbolFlags.SetAccessor);
    if (isGetterOnly || NOT_A_KEY.test(name)) return [];
    const [declaration] = compiler.getDeclarations(symbol);
    if (declaration && (isMethod(declaration, compiler) || isNonPublic(declaration, compiler)))
      return [];
    const decorators = declaration
      ? readDecorators(declaration, compiler).map((one) => one.name)
      : [];
    if (decorators.includes('ApiHideProperty')) return [];

    const type = checker.getTypeOfSymbol(symbol);
    const members = splitUnion(type, compiler);
    const present = members.filter((one) => !(one.flags & (TypeFlags.Undefined | TypeFlags.Never)));
    // This also leaves out `key?: never`, with which a type such as Prisma's XOR forbids a key.
    if (present.every((one) => isFunction(one, compiler))) return [];
    const hasDefault =
      declaration?.kind === compiler.SyntaxKind.PropertyDeclaration &&
      !!(declaration as ts.PropertyDeclaration).initializer;
    const isOptional = !!(flags & SymbolFlags.Optional) || present.length < members.length;
    const isTransformed = decorators.includes('Transform');
    return [{ name, type, isOptional: isOptional || hasDefault, isTransformed, declaration }];
  });
  return properties.sort(compareByPosition);
}

/** The name of a base of `type` that the compiler cannot find, and whose fields are thus missing. */
export function findUnresolvedBase(
  type: ts.Type,
  properties: readonly DataProperty[],
  compiler: Compiler,
): string | undefined {
  const declarations = new Set<ts.Node>([
    ...compiler.getDeclarations(type.getSymbol()),
    // `Partial<Child>` has no bases, but the `Child` that declares its properties may.
    ...properties.flatMap(({ declaration }) => declaration?.parent ?? []),
  ]);
  // The loop also visits the bases that it adds.
  for (const declaration of declarations) {
    for (const base of getBases(declaration, compiler)) {
      const baseType = compiler.checker.getTypeAtLocation(base);
      if (baseType.flags & compiler.TypeFlags.Any) return base.getText();
      for (const one of compiler.getDeclarations(baseType.getSymbol())) declarations.add(one);
    }
  }
  return undefined;
}
