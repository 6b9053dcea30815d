import type ts from 'typescript';
import type { Compiler } from './compiler.js';
import { getModifiers, readDecorators } from './decorators.js';

/** A property that a request can hold. */
export interface DataProperty {
  readonly name: string;
  readonly type: ts.Type;
  readonly isOptional: boolean;
  /** It has `@Transform()`, so `type` is what the handler gets, and perhaps not what is sent. */
  readonly isTransformed: boolean;
  readonly declaration: ts.Declaration | undefined;
}

/** The compilers' names for `[Symbol.iterator]` and `#private`. JSON cannot hold `__proto__` safely. */
const NOT_A_KEY = /^(?:__[@#]|#|__proto__$)/;

export function isFunction(
  type: ts.Type,
  { checker, SignatureKind, TypeFlags }: Compiler,
): boolean {
  return (
    !!(type.flags & TypeFlags.Object) &&
    checker.getSignaturesOfType(type, SignatureKind.Call).length > 0
  );
}

export function isNonPublic(declaration: ts.Declaration, { SyntaxKind }: Compiler): boolean {
  const { PrivateKeyword, ProtectedKeyword } = SyntaxKind;
  return getModifiers(declaration).some(
    ({ kind }) => kind === PrivateKeyword || kind === ProtectedKeyword,
  );
}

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
    if (flags & SymbolFlags.Method || isGetterOnly || NOT_A_KEY.test(name)) return [];
    const [declaration] = compiler.getDeclarations(symbol);
    if (declaration && isNonPublic(declaration, compiler)) return [];
    const decorators = declaration
      ? readDecorators(declaration, compiler).map((one) => one.name)
      : [];
    if (decorators.includes('ApiHideProperty')) return [];

    const type = checker.getTypeOfSymbol(symbol);
    const members = type.flags & TypeFlags.Union ? compiler.getMembers(type) : [type];
    const present = members.filter((one) => !(one.flags & (TypeFlags.Undefined | TypeFlags.Never)));
    // Also true of `key?: never`, which is how a type such as Prisma's XOR forbids a key.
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

/** The name of a type that `declaration` extends and the compiler cannot find. Its fields are missing. */
export function findUnresolvedBase(
  declaration: ts.Node,
  compiler: Compiler,
  seen = new Set<ts.Node>(),
): string | undefined {
  if (seen.has(declaration)) return undefined;
  seen.add(declaration);
  const clauses = (declaration as ts.InterfaceDeclaration).heritageClauses ?? [];
  const bases = [...clauses].filter(({ token }) => token === compiler.SyntaxKind.ExtendsKeyword);
  for (const base of bases.flatMap(({ types }) => [...types])) {
    const type = compiler.checker.getTypeAtLocation(base);
    if (type.flags & compiler.TypeFlags.Any) return base.getText();
    for (const inner of compiler.getDeclarations(type.getSymbol())) {
      const found = findUnresolvedBase(inner, compiler, seen);
      if (found) return found;
    }
  }
  return undefined;
}
