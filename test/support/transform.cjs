// Jest's transformer. Its cache key holds no absolute path, so all checkouts on a machine share one
// cache, and a compiler is loaded only when a file is not in it.
const { createHash } = require('node:crypto');
const { readFileSync } = require('node:fs');
const path = require('node:path');

const VERSIONS = ['typescript', '@swc/core'].map((name) => require(`${name}/package.json`).version);
const SETUP = createHash('sha1').update(readFileSync(__filename)).update(VERSIONS.join()).digest();

function withTsc(source, fileName) {
  const { outputText, sourceMapText } = require('typescript').transpileModule(source, {
    fileName,
    compilerOptions: {
      target: 'es2023',
      module: 'commonjs',
      strict: true,
      isolatedModules: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      sourceMap: true,
    },
  });
  return { code: outputText.replace(/\/\/# sourceMappingURL=.*$/, ''), map: sourceMapText };
}

function withSwc(source, filename) {
  const isTypeScript = filename.endsWith('.ts');
  return require('@swc/core').transformSync(source, {
    filename,
    swcrc: false,
    sourceMaps: isTypeScript,
    inputSourceMap: false,
    jsc: {
      target: 'es2022',
      parser: isTypeScript ? { syntax: 'typescript', decorators: true } : { syntax: 'ecmascript' },
      transform: { legacyDecorator: true, decoratorMetadata: true },
      keepClassNames: true,
    },
    module: { type: 'commonjs' },
  });
}

const COMPILERS = { tsc: withTsc, swc: withSwc };

exports.createTransformer = ({ compiler }) => ({
  getCacheKey: (source, file, { instrument }) =>
    createHash('sha1')
      .update(SETUP)
      .update(`${compiler} ${instrument} ${path.basename(file)} `)
      .update(source)
      .digest('hex'),
  process: (source, file) => COMPILERS[compiler](source, path.basename(file)),
});
