// Writes a report of the public API of each entry point into a folder.
// Usage: node scripts/api-report.js <folder>
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { tsc } from './tsc.js';

const OUT = resolve(`.cache/api-${process.pid}`);
const folder = resolve(process.argv[2]);
const { name, version, exports } = JSON.parse(readFileSync('package.json', 'utf8'));

mkdirSync(OUT, { recursive: true });
mkdirSync(folder, { recursive: true });
process.on('exit', () => rmSync(OUT, { recursive: true }));
tsc('-p', 'tsconfig.json', '--emitDeclarationOnly', '--noCheck', '--outDir', `${OUT}/dist/esm`);
writeFileSync(`${OUT}/package.json`, JSON.stringify({ name, version, type: 'module' }));

const entries = Object.entries(exports).filter(([, target]) => target.import);
const files = entries.map(([, target]) => resolve(OUT, target.import.types));
const compilerOptions = {
  target: 'es2023',
  module: 'nodenext',
  types: ['node'],
  strict: true,
  skipLibCheck: true,
};
const silent = { default: { logLevel: 'none' } };

let compilerState;
for (const [index, [subpath]] of entries.entries()) {
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: `${OUT}/package.json`,
    configObject: {
      projectFolder: OUT,
      mainEntryPointFilePath: files[index],
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions, files } },
      apiReport: {
        enabled: true,
        reportFileName: subpath === '.' ? 'root' : subpath.slice(2),
        reportFolder: folder,
        reportTempFolder: OUT,
        // A type that is reached only through another one is as much a promise.
        includeForgottenExports: true,
        tagsToReport: { '@deprecated': true },
      },
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  });
  compilerState ??= CompilerState.create(config, { additionalEntryPoints: files });
  const { succeeded } = Extractor.invoke(config, {
    compilerState,
    localBuild: true,
    messageCallback: (message) => (message.handled = message.logLevel !== 'error'),
  });
  if (!succeeded) process.exitCode = 1;
}
