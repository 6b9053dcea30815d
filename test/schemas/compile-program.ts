import { compileFunction } from 'node:vm';
import ts from 'typescript';

/**
 * Compiles and runs a DTO file as `nest build` would, with the type checker, and gives its exports.
 * It can import `modules`, and the class `Imported` from './imported' as a type.
 */
export function compileProgram(
  source: string,
  modules: Record<string, unknown> = {},
  withPlugin = true,
) {
  const file = `${__dirname}/generated.dto.ts`;
  const files = { [file]: source, [`${__dirname}/imported.ts`]: 'export class Imported {}' };
  const options = {
    module: ts.ModuleKind.CommonJS,
    target: ts.ScriptTarget.ES2022,
    lib: ['lib.es5.d.ts'],
    types: [],
    strictNullChecks: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  };
  const host = ts.createCompilerHost(options);
  const readFile = host.readFile.bind(host);
  host.readFile = (name) => files[name] ?? readFile(name);
  host.fileExists = (name) => name in files;
  const program = ts.createProgram([file], options, host);
  const before = withPlugin
    ? [require('@nestjs/swagger/plugin').before({ introspectComments: true }, program)]
    : [];
  const exports: any = {};
  // Only jest's own `Reflect` records metadata, and the code is compiled outside its sandbox.
  const run = (_: string, code: string) =>
    compileFunction(code, ['exports', 'require', 'Reflect'])(
      exports,
      (name: string) => modules[name] ?? exports,
      Reflect,
    );
  program.emit(program.getSourceFile(file), run, undefined, false, { before });
  return exports;
}
