import type ts from 'typescript';
import type { ControllerIdentity, HandlerTypes } from '../../types/types-file.interface.js';
import type { Compiler } from './compiler.js';
import {
  findNodes,
  getModifiers,
  readDecorators,
  readStrings,
  type DecoratorUse,
} from './decorators.js';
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
function readMount(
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

function readHandler(method: ts.Symbol, compiler: Compiler): FoundHandler[] {
  // Of a method with overloads, only the implementation can have decorators.
  const declaration = compiler
    .getDeclarations(method)
    .find(
      (one): one is ts.MethodDeclaration =>
        one.kind === compiler.SyntaxKind.MethodDeclaration && !!(one as ts.MethodDeclaration).body,
    );
  if (!declaration) return [];
  const decorators = readDecorators(declaration, compiler);
  const parameters = findArgumentParameters(method, declaration, compiler);
  // Of several, the first is applied last, and wins.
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
  // The class's type has its inherited and mixed-in methods too, with their type arguments filled in.
  const handlers = checker
    .getPropertiesOfType(checker.getTypeAtLocation(declaration))
    .filter(({ flags }) => flags & (SymbolFlags.Method | SymbolFlags.Property))
    .flatMap((method) => readHandler(method, compiler))
    .sort((a, b) => (a.method < b.method ? -1 : 1));
  const controller = decorators.find(({ name, isFromNest }) => isFromNest && name === 'Controller');
  if (!controller && handlers.length === 0) return [];
  const mount = controller && readMount(controller, compiler);
  return [{ name: declaration.name?.text ?? 'default', ...mount, declaration, handlers }];
}

/** The project's controllers, and its providers that have tools, by file name. */
export function findControllers(compiler: Compiler): FoundController[] {
  return compiler.sourceFiles
    .toSorted((a, b) => (a.fileName < b.fileName ? -1 : 1))
    .flatMap((file) => findNodes<ts.ClassDeclaration>(file, compiler.SyntaxKind.ClassDeclaration))
    .flatMap((declaration) => readController(declaration, compiler));
}
