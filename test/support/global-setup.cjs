// Jest would compile an imported script to CommonJS, so this one runs in a process of its own.
const { execFileSync } = require('node:child_process');
const path = require('node:path');

module.exports = () =>
  void execFileSync(process.execPath, [path.resolve(__dirname, '../../scripts/bundle-sandbox.js')]);
