// Rewrites each `import()` of an optional peer in the builds, in two ways that the compiler cannot emit:
// - It goes inside `try`. webpack and esbuild then bundle a peer that is installed, and do not fail
//   on one that is absent.
// - In CommonJS, where it has become a `require()`, a peer that is an ES module is imported after
//   all if Node cannot require it. Jest can only require, so that stays the first attempt.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const { peerDependenciesMeta } = JSON.parse(readFileSync('package.json', 'utf8'));
const isOptionalPeer = (path) =>
  Object.keys(peerDependenciesMeta).some((peer) => `${path}/`.startsWith(`${peer}/`));

const BUILDS = {
  'dist/esm': {
    emitted: /\bimport\('([^']+)'\)/g,
    guard: (path) => `try { return await import('${path}'); } catch (error) { throw error; }`,
  },
  'dist/cjs': {
    emitted:
      /Promise\.resolve\(\)\.then\(\(\) => \/\*#__PURE__\*\/_interopNamespace\(require\('([^']+)'\)\)\)/g,
    // No bundler follows a path that is in a variable.
    guard: (path) =>
      `try { return _interopNamespace(require('${path}')); } catch (error) { ` +
      `if (error.code !== 'ERR_REQUIRE_ESM') throw error; ` +
      `const path = '${path}'; return import(/* webpackIgnore: true */ path); }`,
  },
};

export function guardPeers() {
  for (const [folder, { emitted, guard }] of Object.entries(BUILDS)) {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    for (const file of names
      .filter((name) => name.endsWith('.js'))
      .map((name) => `${folder}/${name}`)) {
      const code = readFileSync(file, 'utf8').replace(emitted, (call, path) =>
        isOptionalPeer(path) ? `(async () => { ${guard(path)} })()` : call,
      );
      writeFileSync(file, code);
    }
  }
}
