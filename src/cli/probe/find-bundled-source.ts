import { dirname } from 'node:path';
import type { Type } from '@nestjs/common';
import type ts from 'typescript';
import { matchControllers } from '../../types/match-controllers.js';
import { CommandError } from '../command.js';
import { openProject, type Compiler } from '../types/compiler.js';
import { findNodes, getModifiers } from '../types/syntax.js';
import { findControllers } from '../types/find-controllers.js';
import { isNonPublic } from '../types/object-members.js';
import type { AppSources, ClassSource } from './find-source.js';

function findRootModuleFile(name: string, project: string, compiler: Compiler): ts.SourceFile {
  // webpack puts the file's name before that of a class, where two classes share one.
  const isRoot = ({ name: own }: ts.ClassDeclaration): boolean =>
    !!own && `_${name}`.endsWith(`_${own.text}`);
  const files = compiler.sourceFiles.filter((file) =>
    findNodes<ts.ClassDeclaration>(file, compiler.SyntaxKind.ClassDeclaration).some(isRoot),
  );
  if (files.length === 1) return files[0]!;
  throw new CommandError(
    `The files of ${project} have ${files.length} classes named ${name}. Pass this app's own tsconfig with --project, such as apps/api/tsconfig.app.json.`,
  );
}

function findExportName(
  declaration: ts.ClassDeclaration,
  { SyntaxKind }: Compiler,
): string | undefined {
  const modifiers = getModifiers(declaration).map(({ kind }) => kind);
  if (modifiers.includes(SyntaxKind.DefaultKeyword)) return 'default';
  return modifiers.includes(SyntaxKind.ExportKeyword) ? declaration.name?.text : undefined;
}

/** A bundle does not tell which file each class came from, so this looks for them in the source. */
export async function findBundledSources(
  controllers: readonly Type[],
  rootModule: string,
  project: string,
): Promise<AppSources> {
  const compiler = await openProject(project);
  try {
    const root = findRootModuleFile(rootModule, project, compiler);
    // Write imports as the root module does.
    const ending = /from\s*['"]\.[^'"]*\.js['"]/.test(root.text) ? '.js' : '';
    const found = findControllers(compiler);
    const classes = new Map<Type, ClassSource>();
    for (const type of controllers) {
      const [match, ...others] = matchControllers(found, type, controllers);
      const exportName = match && findExportName(match.declaration, compiler);
      if (!exportName || others.length > 0) continue;
      const hidden = match.handlers.filter(({ declaration }) => isNonPublic(declaration, compiler));
      classes.set(type, {
        importPath: match.declaration.getSourceFile().fileName.replace(/\.tsx?$/, ending),
        exportName,
        nonPublic: new Set(hidden.map(({ method }) => method)),
      });
    }
    return { rootFolder: dirname(root.fileName), classes };
  } finally {
    compiler.close();
  }
}
