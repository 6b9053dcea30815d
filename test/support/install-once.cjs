const { execSync } = require('node:child_process');
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const path = require('node:path');

/** Installs the packages of a test that has its own lock file, unless they are there already. */
function installOnce(folder) {
  const lock = readFileSync(path.join(folder, 'package-lock.json'), 'utf8');
  const installed = path.join(folder, 'node_modules/.installed-lock');
  if (existsSync(installed) && readFileSync(installed, 'utf8') === lock) return;
  const command = 'npm ci --include=dev --ignore-scripts --no-bin-links --no-audit --no-fund';
  execSync(command, { cwd: folder, stdio: 'inherit' });
  writeFileSync(installed, lock);
}

module.exports = { installOnce };
