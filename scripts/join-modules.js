// Node takes over half a millisecond to find and load each file, and a boot would load 260. This
// joins the compiler's output into a few. Nothing is minified, and what loads on use still does.
import { readFileSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { rollup } from 'rollup';

const LIBRARY = ['index', 'client/index', 'postgres/index', 'redis/index', 'testing/index'];
const COMMAND = ['cli/main', 'cli/probe/main'];
/** These name the shared chunks that span several folders. */
const MAIN_FILES = ['module/server-host', 'protocol/sdk-server', 'options/check-options'];

const BUILDS = {
  esm: { entries: [...LIBRARY, ...COMMAND], output: { format: 'es' } },
  cjs: {
    entries: LIBRARY,
    // As tsc would emit it: Jest can only `require`.
    output: { format: 'cjs', dynamicImportInCjs: false, interop: 'auto', esModule: true },
  },
};

const { peerDependenciesMeta } = JSON.parse(readFileSync('package.json', 'utf8'));
const isOptionalPeer = (path) =>
  Object.keys(peerDependenciesMeta).some((peer) => `${path}/`.startsWith(`${peer}/`));

/** Hands Rollup the compiler's source maps, so that those of the build lead to the TypeScript. */
const compilerMaps = {
  name: 'compiler-maps',
  load: (file) => ({
    code: readFileSync(file, 'utf8'),
    // The script engine is generated, and has no source to lead to.
    map: file.endsWith('bundled.js') ? { mappings: '' } : readFileSync(`${file}.map`, 'utf8'),
  }),
};

/**
 * Puts the import of an optional peer inside `try`. webpack and esbuild then bundle a peer that is
 * installed, and do not fail on one that is absent.
 */
const optionalPeers = {
  name: 'optional-peers',
  renderDynamicImport({ format, targetModuleId: path }) {
    if (!isOptionalPeer(path)) return null;
    if (format === 'es') {
      return {
        left: '(async () => { try { return await import(',
        right: '); } catch (error) { throw error; } })()',
      };
    }
    // Jest can only require. A peer that Node cannot require is imported after all, through a
    // variable, which no bundler follows.
    return {
      left: '(async () => { try { return require(',
      right:
        "); } catch (error) { if (error.code !== 'ERR_REQUIRE_ESM') throw error; " +
        `const path = '${path}'; return import(/* webpackIgnore: true */ path); } })()`,
    };
  },
};

/**
 * Names a chunk after the path of its main file, such as `protocol/sdk-server`. A file is in only
 * one chunk, so no two names are alike.
 */
function nameChunk({ facadeModuleId, moduleIds }, from) {
  const toName = (file) => relative(from, file).replaceAll(sep, '/').replace(/\.js$/, '');
  const names = moduleIds.map(toName);
  const main = facadeModuleId
    ? toName(facadeModuleId)
    : MAIN_FILES.find((name) => names.includes(name));
  if (main) return main;

  // Files come after those that they import, so the last of the largest folder uses the others.
  const folders = names.map((name) => name.split('/')[0]);
  const countFiles = (folder) => folders.filter((other) => other === folder).length;
  const largest = folders.reduce((a, b) => (countFiles(b) >= countFiles(a) ? b : a));
  return names[folders.lastIndexOf(largest)];
}

export async function joinModules(from, to) {
  for (const [name, { entries, output }] of Object.entries(BUILDS)) {
    const bundle = await rollup({
      input: Object.fromEntries(entries.map((entry) => [entry, `${from}/${entry}.js`])),
      external: (path, importer) => Boolean(importer) && !path.startsWith('.') && !isAbsolute(path),
      plugins: [compilerMaps, optionalPeers],
      // The code that is shipped is the code that is tested.
      treeshake: false,
      onwarn(warning) {
        // tsc's helpers for decorators look for a `this`, and do without one.
        if (warning.code !== 'THIS_IS_UNDEFINED') throw new Error(warning.message);
      },
    });
    await bundle.write({
      ...output,
      dir: `${to}/${name}`,
      chunkFileNames: (chunk) => `chunks/${nameChunk(chunk, from)}.js`,
      sourcemap: true,
      generatedCode: 'es2015',
      hoistTransitiveImports: false,
      minifyInternalExports: false,
    });
    await bundle.close();
  }
}
