// Runs in the installed monorepo, and follows "Bundled apps" in the package's own docs/cli.md.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { readFileSync, writeFileSync } = require('node:fs');

const page = readFileSync('node_modules/nestjs-mcp-controllers/docs/cli.md', 'utf8');
const recipe = page.slice(page.indexOf('\n## Bundled apps'));
const readBlock = (language) => new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``).exec(recipe)[1];

function run(line, expectedStatus = 0) {
  const { status, stdout, stderr } = spawnSync(line, {
    shell: true,
    encoding: 'utf8',
    timeout: 300_000,
  });
  assert.equal(status, expectedStatus, `${line}\n${stdout}${stderr}`);
  return stdout + stderr;
}

writeFileSync('webpack.config.js', readBlock('js'));
for (const line of readBlock('sh').trim().split('\n')) run(line);

// The app checks its own schemas, and that a guessed name is refused.
const STARTED = /The app started/;
assert.match(run('node dist/apps/api/main.js'), STARTED);
assert.match(readFileSync('mcp.snapshot.json', 'utf8'), /As on a passport/);

const refusal = run('npx nestjs-mcp inspect dist/apps/api/main.js', 2);
assert.match(refusal, /starts the app .* Pass dist\/apps\/api\/app\.module\.js instead/);
assert.doesNotMatch(refusal, STARTED);
