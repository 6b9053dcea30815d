// Jest's module loader, changed so that a worker compiles each file once. Jest itself compiles
// Nest, the adapters and the SDK again for every test file, which is a third of a run.
// Each test file still runs the modules afresh, in its own context.
const { Script } = require('node:vm');
const { default: Runtime } = require('jest-runtime');

const compiled = new Map();

function scriptFor(source, filename, parameters) {
  if (compiled.get(filename)?.source !== source) {
    const code = `(function (${parameters.join()}) {${source.replace(/^#!/, '//')}\n})`;
    compiled.set(filename, { source, script: new Script(code, { filename }) });
  }
  return compiled.get(filename).script;
}

module.exports = class extends Runtime {
  constructor(config, environment, ...rest) {
    super(config, environment, ...rest);
    const { executor } = this;
    executor.compile = (source, filename) => {
      const context = environment.getVmContext();
      const script = scriptFor(source, filename, executor.injectedModuleParameters);
      return context && script.runInContext(context);
    };
  }
};
