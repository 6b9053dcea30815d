// Nest 10 and 11 apps are CommonJS and Nest 12 is ESM-only, so the package ships both builds.
import { cpSync, rmSync, writeFileSync } from 'node:fs';

import './bundle-sandbox.js';
import { joinModules } from './join-modules.js';
import { tsc } from './tsc.js';

const MODULES = '.cache/modules';

for (const folder of ['dist', MODULES]) rmSync(folder, { recursive: true, force: true });
tsc(
  '-p',
  'tsconfig.json',
  '--sourceMap',
  '--inlineSources',
  '--outDir',
  MODULES,
  '--declarationDir',
  'dist/esm',
);
cpSync('dist/esm', 'dist/cjs', { recursive: true });
cpSync('src/scripts/bundled.js', `${MODULES}/scripts/bundled.js`);
await joinModules(MODULES, 'dist');
writeFileSync('dist/cjs/package.json', '{"type":"commonjs"}\n');
