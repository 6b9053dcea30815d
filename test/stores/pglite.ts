import { compileFunction, constants } from 'node:vm';

// PGlite calls `import()`, which Jest's sandbox refuses, so Node itself loads it.
const load = compileFunction('return import("@electric-sql/pglite")', [], {
  filename: __filename,
  importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
});

export async function createPglite() {
  const { PGlite } = await load();
  return PGlite.create();
}
