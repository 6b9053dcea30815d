import { readFile, realpath } from 'node:fs/promises';
import { Session } from 'node:inspector/promises';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Type } from '@nestjs/common';

export interface ClassSource {
  /** The absolute path, with the extension that an import of it needs. */
  readonly importPath: string;
  readonly exportName: string;
  /** The private and protected methods of the file's classes. */
  readonly nonPublic: ReadonlySet<string>;
}

export interface AppSources {
  /** The folder of the root module, where the scaffold will be saved. */
  readonly rootFolder: string;
  /** A class that its file does not export is left out. */
  readonly classes: ReadonlyMap<Type, ClassSource>;
}

/** Finds the file that defines each class. For an ES module, only the inspector knows that. */
async function findFiles(types: readonly Type[]): Promise<(string | undefined)[]> {
  const session = new Session();
  const urls = new Map<string, string>();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => urls.set(params.scriptId, params.url));
  await session.post('Debugger.enable');
  // The inspector reaches a value only through an expression.
  Object.assign(globalThis, { nestjsMcpClasses: types });
  const files = types.map(async (_, index) => {
    const { result } = await session.post('Runtime.evaluate', {
      expression: `nestjsMcpClasses[${index}]`,
    });
    const { internalProperties = [] } = await session.post('Runtime.getProperties', {
      objectId: result.objectId!,
      ownProperties: true,
    });
    const location = internalProperties.find(({ name }) => name === '[[FunctionLocation]]');
    const url = urls.get(location?.value?.value?.scriptId);
    return url?.startsWith('file:') ? fileURLToPath(url) : url;
  });
  return Promise.all(files).finally(() => session.disconnect());
}

/** Reads the `.d.ts` file next to the compiled one, which `nest build` writes by default. */
async function readNonPublicMethods(file: string): Promise<Set<string>> {
  const declared = await readFile(file.replace(/\.([cm]?)js$/, '.d.$1ts'), 'utf8').catch(() => '');
  const matches = declared.matchAll(/^\s*(?:private|protected) (?:async )?([\w$]+)/gm);
  return new Set(Array.from(matches, ([, name]) => name!));
}

/** Where each class can be imported from, in an app that is compiled file by file. */
export async function findSources(types: readonly Type[], rootFile: string): Promise<AppSources> {
  const sources = new Map<Type, ClassSource>();
  for (const [index, file] of (await findFiles(types)).entries()) {
    if (!file || !isAbsolute(file) || file.split(sep).includes('node_modules')) continue;
    // The app has loaded it, so nothing runs again.
    const required = createRequire(file).cache[file];
    const exported: object = required?.exports ?? (await import(pathToFileURL(file).href));
    const [exportName] = Object.entries(exported).find(([, value]) => value === types[index]) ?? [];
    if (!exportName) continue;
    const nonPublic = await readNonPublicMethods(file);
    // Jest and webpack do not find a CommonJS app's TypeScript under the ending `.js`.
    const importPath = required ? file.replace(/\.js$/, '') : file;
    sources.set(types[index]!, { importPath, exportName, nonPublic });
  }
  return { rootFolder: dirname(await realpath(rootFile)), classes: sources };
}
