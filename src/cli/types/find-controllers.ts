import type ts from 'typescript';
import type { ControllerIdentity, HandlerTypes } from '../../types/types-file.interface.js';
import type { Compiler } from './compiler.js';
import {
  findNodes,
  getBases,
  getModifiers,
  readCall,
  readDecorators,
  readStrings,
  type DecoratorUse,
} from './syntax.js';
import { findArgumentParameters, type ArgumentParameter } from './find-parameters.js';

export interface FoundHandler extends Pick<HandlerTypes, 'method' | 'verb' | 'paths'> {
  readonly declaration: ts.MethodDeclaration;
  readonly parameters: readonly ArgumentParameter[];
}

export interface FoundController extends ControllerIdentity {
  readonly declaration: ts.ClassDeclaration;
  readonly handlers: readonly FoundHandler[];
}

const VERBS = ['Get', 'Post', 'Put', 'Patch', 'Delete', 'Head', 'Options', 'Search', 'All'];
const MCP_DECORATORS = ['McpTool', 'McpPrompt'];

/** From `@Controller('users')` or `@Controller({ path, version })`. */
function readPathsAndVersions(
  { args: [argument] }: DecoratorUse,
  compiler: Compiler,
): Pick<ControllerIdentity, 'paths' | 'versions'> {
  const { SyntaxKind } = compiler;
  if (!argument) return { paths: [''], versions: [] };
  if (argument.kind !== SyntaxKind.ObjectLiteralExpression) {
    const paths = readStrings(argument, compiler);
    return { paths, versions: paths && [] };
  }
  const properties = [...(argument as ts.ObjectLiteralExpression).properties];
  if (properties.some(({ kind }) => kind !== SyntaxKind.PropertyAssignment)) return {};
  const read = (key: string, fallback: string[]): string[] | undefined => {
    const property = properties.find(({ name }) => (name as ts.Identifier).text === key);
    return property
      ? readStrings((property as ts.PropertyAssignment).initializer, compiler)
      : fallback;
  };
  return { paths: read('path', ['']), versions: read('version', []) };
}

/**
 * The methods written in the function that makes a controller's base class, as in
 * `extends Crud<Cat>()`. Such a function often returns `Type<SomeInterface>`, which hides them.
 */
function findFactoryMethods(controller: ts.Node, compiler: Compiler): ts.MethodDeclaration[] {
  const { ClassDeclaration, MethodDeclaration, CallExpression } = compiler.SyntaxKind;
  const chain = new Set([controller]);
  // Follows base classes and `const Base = Crud<Cat>()`. The loop also visits what it adds.
  for (const node of chain) {
    const { initializer } = node as ts.VariableDeclaration;
    const isCall = initializer?.kind === CallExpression;
    if (node.kind !== ClassDeclaration && !isCall) return findNodes(node, MethodDeclaration);
    const next = isCall ? initializer : getBases(node, compiler)[0]?.expression;
    const declaration = next && readCall(next, compiler).declaration;
    if (declaration) chain.add(declaration);
  }
  return [];
}

function readHandler(
  method: ts.Symbol,
  factoryMethods: readonly ts.MethodDeclaration[],
  compiler: Compiler,
): FoundHandler[] {
  // Of a method with overloads, only the implementation can have decorators.
  const isImplementation = (one: ts.Declaration): one is ts.MethodDeclaration =>
    one.kind === compiler.SyntaxKind.MethodDeclaration && !!(one as ts.MethodDeclaration).body;
  const declaration = [
    ...compiler.getDeclarations(method),
    ...factoryMethods.filter(({ name }) => name.getText() === method.name),
  ].find(isImplementation);
  if (!declaration) return [];
  const decorators = readDecorators(declaration, compiler);
  const parameters = findArgumentParameters(method, declaration, compiler);
  // Decorators run from the bottom up, so of several routes, Nest keeps the one written first.
  const route = decorators.find(({ name = '', isFromNest }) => isFromNest && VERBS.includes(name));
  const isEntry = decorators.some(({ name = '' }) => MCP_DECORATORS.includes(name));
  if (!route && !isEntry && parameters.length === 0) return [];
  const paths = route && (route.args[0] ? readStrings(route.args[0], compiler) : ['']);
  return [
    { method: method.name, verb: route?.name?.toUpperCase(), paths, declaration, parameters },
  ];
}

function readController(declaration: ts.ClassDeclaration, compiler: Compiler): FoundController[] {
  const { checker, SyntaxKind, SymbolFlags } = compiler;
  const isAbstract = getModifiers(declaration).some(
    ({ kind }) => kind === SyntaxKind.AbstractKeyword,
  );
  const decorators = readDecorators(declaration, compiler);
  if (isAbstract || decorators.length === 0) return [];
  const factoryMethods = findFactoryMethods(declaration, compiler);
  // The class's type has its inherited and mixed-in methods too, with their type arguments filled in.
  const handlers = checker
    .getPropertiesOfType(checker.getTypeAtLocation(declaration))
    .filter(({ flags }) => flags & (SymbolFlags.Method | SymbolFlags.Property))
    .flatMap((method) => readHandler(method, factoryMethods, compiler))
    .sort((a, b) => (a.method < b.method ? -1 : 1));
  if (handlers.length === 0) return [];
  const controller = decorators.find(({ name, isFromNest }) => isFromNest && name === 'Controller');
  const address = controller && readPathsAndVersions(controller, compiler);
  return [{ name: declaration.name?.text ?? 'default', ...address, declaration, handlers }];
}

/** The project's controllers, and its providers that have tools, in the order of their files' names. */
export function findControllers(compiler: Compiler): FoundController[] {
  return compiler.sourceFiles
    .toSorted((a, b) => (a.fileName < b.fileName ? -1 : 1))
    .flatMap((file) => findNodes<ts.ClassDeclaration>(file, compiler.SyntaxKind.ClassDeclaration))
    .flatMap((declaration) => readController(declaration, compiler));
}
