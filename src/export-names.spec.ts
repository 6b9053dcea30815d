import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

/** The names that a file declares and exports. A re-export declares nothing, unless it renames. */
function listExportedNames(source: string): string[] {
  const { statements } = ts.createSourceFile('file.ts', source, ts.ScriptTarget.Latest);
  return statements.flatMap((statement) => {
    if (ts.isExportDeclaration(statement)) {
      const { exportClause, moduleSpecifier } = statement;
      if (!exportClause || !ts.isNamedExports(exportClause)) return [];
      return exportClause.elements
        .filter(({ propertyName }) => propertyName || !moduleSpecifier)
        .map(({ name }) => name.text);
    }
    const modifiers = ts.canHaveModifiers(statement) ? ts.getModifiers(statement) : undefined;
    if (!modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword)) return [];
    const declarations = ts.isVariableStatement(statement)
      ? statement.declarationList.declarations
      : [statement as ts.DeclarationStatement];
    return declarations.flatMap(({ name }) => (name && ts.isIdentifier(name) ? [name.text] : []));
  });
}

/** For each name that more than one file exports, those files. */
function findSharedNames(sources: Record<string, string>): Record<string, string[]> {
  const files = new Map<string, string[]>();
  for (const [file, source] of Object.entries(sources)) {
    for (const name of new Set(listExportedNames(source)))
      files.set(name, [...(files.get(name) ?? []), file]);
  }
  return Object.fromEntries([...files].filter(([, owners]) => owners.length > 1));
}

it('finds a name that two files export', () => {
  expect(
    findSharedNames({
      'a.ts': 'export function parse() {} export interface Shape {} const local = 1;',
      'b.ts': 'export const other = 1, parse = 2; const local = 1;',
      'c.ts': 'class Shape {} export { Shape };',
      'index.ts': "export { other } from './b.js';",
    }),
  ).toEqual({ parse: ['a.ts', 'b.ts'], Shape: ['a.ts', 'c.ts'] });
});

// A search for a name, or an editor's auto-import, must lead to one place.
it('gives every export in src/ a name of its own', () => {
  const sources = Object.fromEntries(
    readdirSync(__dirname, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts') && !file.endsWith('.spec.ts'))
      .map((file) => [file, readFileSync(join(__dirname, file), 'utf8')]),
  );
  expect(Object.keys(sources)).toContain('index.ts');
  expect(findSharedNames(sources)).toEqual({});
});
