import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type ts from 'typescript';
import { CommandError } from '../command.js';

type Enums = Pick<typeof ts, 'SyntaxKind' | 'TypeFlags' | 'SymbolFlags' | 'SignatureKind'>;

/**
 * A project as the app's own TypeScript sees it. Version 7 has another API than 5 and 6. Its checker
 * and syntax trees are close enough to use with the older types; the methods here hide what differs.
 */
export interface Compiler extends Enums {
  readonly checker: ts.TypeChecker;
  /** The app's own files, with those that it imports from other folders of a monorepo. */
  readonly sourceFiles: readonly ts.SourceFile[];
  /** The members of a union or an intersection. */
  getMembers(type: ts.Type): readonly ts.Type[];
  getAliasName(type: ts.Type): string | undefined;
  /** The type of the values under an index signature whose key has one of `keyFlags`. */
  getIndexType(type: ts.Type, keyFlags: number): ts.Type | undefined;
  getDeclarations(symbol: ts.Symbol | undefined): readonly ts.Declaration[];
  close(): void;
}

/** The parts that we use of `typescript/sync`, the API of version 7. */
interface NativeApi extends Omit<Enums, 'SyntaxKind'> {
  API: new (options: { cwd: string }) => {
    parseConfigFile(file: string): Omit<ts.ParsedCommandLine, 'errors'> & {
      errors: readonly { code: number; text: string }[];
    };
    createProgram(
      files: readonly string[],
      options: ts.CompilerOptions,
    ): {
      getSourceFileNames(): readonly string[];
      getSourceFile(name: string): ts.SourceFile;
      getProject(): { checker: ts.TypeChecker };
    };
    close(): void;
  };
}
interface NativeIndexInfo {
  valueType: ts.Type;
}
interface NativeType {
  getTypes(): readonly ts.Type[];
  getAliasSymbol(): ts.Symbol | undefined;
}

/** Without it, the checker drops the `null` of `string | null`. */
const OVERRIDES = { strictNullChecks: true };
/** "No inputs were found" and "The 'files' list is empty". The command has its own advice for these. */
const NO_INPUT_CODES = [18002, 18003];

const isAppSource = (name: string): boolean =>
  /\.[cm]?tsx?$/.test(name) && !/\/node_modules\/|\.d\.[cm]?ts$|[.-](?:spec|test)\.\w+$/.test(name);

function throwConfigError(
  project: string,
  errors: readonly { code: number; text: string }[],
): void {
  const error = errors.find(({ code }) => !NO_INPUT_CODES.includes(code));
  if (error) throw new CommandError(`TypeScript cannot read ${project}: ${error.text}`);
}

const findIndexInfo = (checker: ts.TypeChecker, type: ts.Type, keyFlags: number) =>
  checker.getIndexInfosOfType(type).find(({ keyType }) => keyType.flags & keyFlags);

/**
 * For TypeScript 5 and 6. Like `openNative`, it ignores the tsconfig's `references`, with which the
 * compiler would read other projects' last build, and not their source.
 */
function openClassic(typescript: typeof ts, project: string): Compiler {
  const check = (errors: readonly ts.Diagnostic[]): void =>
    throwConfigError(
      project,
      errors.map(({ code, messageText }) => ({
        code,
        text: typescript.flattenDiagnosticMessageText(messageText, ' '),
      })),
    );
  const config = typescript.getParsedCommandLineOfConfigFile(resolve(project), OVERRIDES, {
    ...typescript.sys,
    onUnRecoverableConfigFileDiagnostic: (error) => check([error]),
  })!;
  check(typescript.getConfigFileParsingDiagnostics(config));
  const program = typescript.createProgram(config.fileNames, config.options);
  const checker = program.getTypeChecker();
  const { SyntaxKind, TypeFlags, SymbolFlags, SignatureKind } = typescript;
  return {
    SyntaxKind,
    TypeFlags,
    SymbolFlags,
    SignatureKind,
    checker,
    sourceFiles: program.getSourceFiles().filter(({ fileName }) => isAppSource(fileName)),
    getMembers: (type) => (type as ts.UnionType).types,
    getAliasName: (type) => type.aliasSymbol?.name,
    getIndexType: (type, keyFlags) => findIndexInfo(checker, type, keyFlags)?.type,
    getDeclarations: (symbol) => symbol?.declarations ?? [],
    close() {},
  };
}

/** For TypeScript 7, whose compiler is a native program that runs until `close()`. */
function openNative(native: NativeApi, SyntaxKind: Enums['SyntaxKind'], project: string): Compiler {
  const { API, TypeFlags, SymbolFlags, SignatureKind } = native;
  const api = new API({ cwd: dirname(resolve(project)) });
  try {
    const config = api.parseConfigFile(resolve(project));
    throwConfigError(project, config.errors);
    const program = api.createProgram(config.fileNames, { ...config.options, ...OVERRIDES });
    const { checker } = program.getProject();
    const names = program.getSourceFileNames().filter(isAppSource);
    return {
      SyntaxKind,
      TypeFlags,
      SymbolFlags,
      SignatureKind,
      checker,
      sourceFiles: names.map((name) => program.getSourceFile(name)),
      getMembers: (type) => (type as unknown as NativeType).getTypes(),
      getAliasName: (type) => (type as unknown as NativeType).getAliasSymbol()?.name,
      getIndexType: (type, keyFlags) =>
        (findIndexInfo(checker, type, keyFlags) as NativeIndexInfo | undefined)?.valueType,
      getDeclarations: (symbol) =>
        (symbol?.declarations ?? []).flatMap(
          (handle) =>
            (handle as unknown as { resolve(): ts.Declaration | undefined }).resolve() ?? [],
        ),
      close: () => api.close(),
    };
  } catch (error) {
    api.close();
    throw error;
  }
}

/** The tsconfig that `nest build` would use. */
export const findDefaultProject = (): string =>
  existsSync('tsconfig.build.json') ? 'tsconfig.build.json' : 'tsconfig.json';

/** Opens a tsconfig with the TypeScript that is installed for it. Close the result when done. */
export async function openProject(project: string): Promise<Compiler> {
  if (!existsSync(project)) {
    throw new CommandError(
      `There is no file ${project}. Pass the app's tsconfig with --project, such as apps/api/tsconfig.app.json.`,
    );
  }
  const require = createRequire(resolve(project));
  let version: string;
  try {
    ({ version } = require('typescript/package.json'));
  } catch {
    throw new CommandError(
      `TypeScript is not installed for ${project}. Run: npm install --save-dev typescript`,
    );
  }
  const major = parseInt(version);
  // 7.0 has only `typescript/unstable/sync`. The stable `typescript/sync` came with 7.1.
  if (major < 5 || version.startsWith('7.0.')) {
    throw new CommandError(
      `TypeScript ${version} has no API that this command can use. Install 5, 6, or 7.1 or later.`,
    );
  }
  if (major < 7) return openClassic(require('typescript'), project);
  const load = (name: string) => import(pathToFileURL(require.resolve(name)).href);
  const { SyntaxKind } = await load('typescript/ast');
  return openNative(await load('typescript/sync'), SyntaxKind, project);
}
