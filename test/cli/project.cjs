// A user's project in a scratch folder, with this package compiled from src/ and installed in it.
const fs = require('node:fs');
const path = require('node:path');
const { transformSync } = require('@swc/core');

const ROOT = path.join(__dirname, '../..');

function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

function transpile(source, type) {
  return transformSync(source, {
    swcrc: false,
    jsc: {
      target: 'es2022',
      parser: { syntax: 'typescript', decorators: true },
      transform: { legacyDecorator: true, decoratorMetadata: true },
      keepClassNames: true,
    },
    module: { type: type === 'module' ? 'es6' : 'commonjs' },
  }).code;
}

function compile(from, to, type) {
  for (const name of fs.readdirSync(from, { recursive: true })) {
    // The scripts' sandbox is generated as JavaScript, and its declaration file has no code.
    if (!/\.[jt]s$/.test(name) || /\.(spec|d)\.ts$/.test(name)) continue;
    const source = fs.readFileSync(path.join(from, name), 'utf8');
    write(path.join(to, name.replace(/ts$/, 'js')), transpile(source, type));
  }
}

/** `type` is that of its package.json. A CommonJS project has Nest 11, and an ESM one Nest 12. */
function createProject(type) {
  fs.mkdirSync(path.join(ROOT, '.cache'), { recursive: true });
  const folder = fs.mkdtempSync(path.join(ROOT, '.cache/project-'));
  const installed = path.join(folder, 'node_modules/nestjs-mcp-controllers');
  write(path.join(folder, 'package.json'), JSON.stringify({ type }));
  write(path.join(installed, 'package.json'), fs.readFileSync(path.join(ROOT, 'package.json')));
  compile(path.join(ROOT, 'src'), path.join(installed, 'dist/esm'), 'module');
  if (type === 'commonjs') {
    compile(path.join(ROOT, 'src'), path.join(installed, 'dist/cjs'), type);
    write(path.join(installed, 'dist/cjs/package.json'), JSON.stringify({ type }));
    const nest11 = path.join(ROOT, 'test/nest11/node_modules/@nestjs');
    fs.symlinkSync(nest11, path.join(folder, 'node_modules/@nestjs'), 'junction');
  }
  return {
    folder,
    bin: path.join(installed, require('../../package.json').bin['nestjs-mcp']),
    /** Compiles a folder of TypeScript into dist/. */
    build: (from) => compile(from, path.join(folder, 'dist'), type),
    /** Compiles one file's text into dist/, and gives its path in the project. */
    add(name, source) {
      write(path.join(folder, 'dist', name), transpile(source, type));
      return `dist/${name}`;
    },
    remove: () => fs.rmSync(folder, { recursive: true, force: true }),
  };
}

module.exports = { createProject };
