// Node takes over half a millisecond to find and load each file, and a boot would load 260. This
// joins the compiler's output into a few. Nothing is minified, and what loads on use still does.
import { isAbsolute } from 'node:path';
import { rollup } from 'rollup';

const LIBRARY = ['index', 'client/index', 'postgres/index', 'redis/index', 'testing/index'];
const COMMAND = ['cli/main', 'cli/probe/main'];

const BUILDS = {
  esm: { entries: [...LIBRARY, ...COMMAND], output: { format: 'es' } },
  cjs: {
    entries: LIBRARY,
    // As tsc would emit it: Jest can only `require`.
    output: { format: 'cjs', dynamicImportInCjs: false, interop: 'auto', esModule: true },
  },
};

export async function joinModules(from, to) {
  for (const [name, { entries, output }] of Object.entries(BUILDS)) {
    const bundle = await rollup({
      input: Object.fromEntries(entries.map((entry) => [entry, `${from}/${entry}.js`])),
      external: (path, importer) => Boolean(importer) && !path.startsWith('.') && !isAbsolute(path),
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
      chunkFileNames: 'chunks/[name].js',
      generatedCode: 'es2015',
      hoistTransitiveImports: false,
      minifyInternalExports: false,
    });
    await bundle.close();
  }
}
