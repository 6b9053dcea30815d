// Writes src/scripts/bundled.js: the worker, the sandbox and the engine of `run_script`, as strings.
// The build and Jest both run this first.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { rollup } from 'rollup';
import ts from 'typescript';

const root = resolve(import.meta.dirname, '..');
const require = createRequire(import.meta.url);
const engineFolder = dirname(require.resolve('quickjs-wasi/package.json'));
const BUNDLED = resolve(root, 'src/scripts/bundled.js');

const compile = {
  name: 'compile',
  resolveId(path, importer) {
    if (path === 'quickjs-wasi') return require.resolve(path);
    return importer?.endsWith('.ts') && path.startsWith('.')
      ? resolve(dirname(importer), path.replace(/\.js$/, '.ts'))
      : null;
  },
  transform: (source, fileName) =>
    ts.transpileModule(source, {
      fileName,
      compilerOptions: { target: 'es2023', module: 'esnext', removeComments: true },
    }).outputText,
};

async function bundle(entry, format) {
  const input = resolve(root, 'src/scripts', entry);
  const build = await rollup({
    input,
    external: /^node:/,
    plugins: [compile],
    onwarn(warning, warn) {
      // The engine's compiled helpers look for a top-level `this`, and do without one.
      if (warning.code !== 'THIS_IS_UNDEFINED') warn(warning);
    },
  });
  const { output } = await build.generate({ format, name: 'bundled' });
  await build.close();
  return output[0].code;
}

const strings = {
  WORKER_CODE: await bundle('worker/main.ts', 'cjs'),
  SANDBOX_CODE: `${await bundle('sandbox/main.ts', 'iife')}bundled;`,
  ENGINE_BASE64: readFileSync(`${engineFolder}/quickjs.wasm`, 'base64'),
};
const licence = readFileSync(`${engineFolder}/LICENSE`, 'utf8');
const lines = [
  `/*! This file holds quickjs-wasi, and in it QuickJS-NG (MIT License, Copyright (c) Fabrice Bellard, Charlie Gordon, Ben Noordhuis and Saúl Ibarra Corretgé).\n\n${licence}*/`,
  ...Object.entries(strings).map(
    ([name, text]) => `export const ${name} = ${JSON.stringify(text)};`,
  ),
];
// Renamed into place, since another run of the tests may be reading it.
writeFileSync(`${BUNDLED}.${process.pid}`, `${lines.join('\n')}\n`);
renameSync(`${BUNDLED}.${process.pid}`, BUNDLED);
