// Runs in an installed app. Bundles it whole, with every entry point of the library, and runs each
// bundle where no node_modules is in reach. Each must give the catalog that the app gave unbundled.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const nodePath = require('node:path');
const { promisify } = require('node:util');

const requireInApp = createRequire(nodePath.resolve('package.json'));
const isModule = requireInApp('./package.json').type === 'module';
const library = requireInApp('nestjs-mcp-controllers/package.json');

/** Nest imports packages that an app may lack, and its users must leave those out. Ours need no help. */
function isMissingForNest(request, folder) {
  if (!folder.includes('/node_modules/@nestjs/') || request.startsWith('.')) return false;
  const paths = createRequire(nodePath.join(folder, 'index.js')).resolve.paths(request);
  const [name] = /^(@[^/]+\/)?[^/]+/.exec(request);
  return paths !== null && !paths.some((path) => fs.existsSync(nodePath.join(path, name)));
}

function writeEntry() {
  const names = Object.keys(library.exports)
    .filter((path) => path !== './package.json')
    .map((path) => library.name + path.slice(1));
  const keep = (name, index) =>
    isModule
      ? `import * as entry${index} from '${name}'; globalThis.entry${index} = entry${index};`
      : `globalThis.entry${index} = require('${name}');`;
  const main = isModule ? `import './main.js';` : `require('./main.js');`;
  fs.writeFileSync('dist/entry.js', [main, ...names.map(keep)].join('\n'));
  return nodePath.resolve('dist/entry.js');
}

async function withWebpack(entry, folder) {
  const webpack = requireInApp('webpack');
  const stats = await promisify(webpack)({
    entry,
    target: 'node20',
    mode: 'production',
    // Nest tells classes by their names.
    optimization: { minimize: false },
    output: { path: folder, filename: 'main.js' },
    plugins: [new webpack.IgnorePlugin({ checkResource: isMissingForNest })],
  });
  if (stats.hasErrors()) throw new Error(stats.toString('errors-only'));
}

const withEsbuild = (mainFields) => (entry, folder) =>
  requireInApp('esbuild').build({
    entryPoints: [entry],
    outfile: nodePath.join(folder, 'main.js'),
    bundle: true,
    platform: 'node',
    keepNames: true,
    mainFields,
    logLevel: 'error',
    plugins: [
      {
        name: 'missing-for-nest',
        setup: (build) =>
          build.onResolve({ filter: /^[^./]/ }, ({ path, resolveDir }) =>
            isMissingForNest(path, resolveDir) ? { external: true } : undefined,
          ),
      },
    ],
  });

const BUNDLERS = {
  webpack: withWebpack,
  esbuild: withEsbuild(['main', 'module']),
  // As the AWS CDK and others set it.
  'esbuild-module-first': withEsbuild(['module', 'main']),
};

async function main() {
  const entry = writeEntry();
  const catalogIn = (folder) => fs.readFileSync(nodePath.join(folder, 'catalog.json'), 'utf8');
  for (const [name, bundle] of Object.entries(BUNDLERS)) {
    const folder = `${process.cwd()}-${name}`;
    console.log(name);
    await bundle(entry, folder);
    execFileSync(process.execPath, ['main.js'], { cwd: folder, stdio: 'inherit' });
    assert.equal(catalogIn(folder), catalogIn('.'));
  }
}

void main();
