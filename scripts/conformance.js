// Runs the protocol's official suite against the fixtures in test/conformance.
// Usage: node scripts/conformance.js [server | client | authorization] [part of a scenario's name]
import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOGIN_SCENARIOS, runLoginScenarios } from './conformance-login.js';
import { newerTool } from './newer-tools.js';
import { tsc } from './tsc.js';

const OUT = '.cache/conformance';
const FIXTURES = `${OUT}/test/conformance`;
const HEADER_SCENARIOS = ['http-header-validation', 'http-custom-header-server-validation'];
// The suite always skips its tenth, tasks-status-notifications.
const TASK_SCENARIOS = [
  'tasks-lifecycle',
  'tasks-capability-negotiation',
  'tasks-wire-fields',
  'tasks-request-state-removal',
  'tasks-mrtr-input',
  'tasks-request-headers',
  'tasks-dispatch-and-envelope',
  'tasks-required-task-error',
  'tasks-mrtr-composition',
];
const SKILL_SCENARIOS = ['directory', 'enumeration', 'manifest'].map(
  (name) => `sep-2640-skills-${name}`,
);

// Without `scenarios`, a run has all that the suite scores for that side and revision.
const RUNS = [
  { side: 'server', revision: '2026-07-28' },
  {
    side: 'server',
    revision: '2026-07-28',
    scenarios: [...HEADER_SCENARIOS, ...TASK_SCENARIOS, ...SKILL_SCENARIOS, 'json-schema-2020-12'],
  },
  { side: 'server', revision: '2025-11-25', serverArgs: ['--sessions'] },
  {
    side: 'server',
    revision: '2025-11-25',
    serverArgs: ['--sessions'],
    scenarios: ['json-schema-2020-12', 'server-session-lifecycle', ...SKILL_SCENARIOS],
  },
  { side: 'client', revision: '2026-07-28' },
  { side: 'client', revision: '2025-11-25' },
];

function suite(...more) {
  const { command, args, env } = tool;
  return new Promise((resolve) => {
    execFile(command, [...args, ...more], { env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ ok: !error, output: stdout + stderr }),
    );
  });
}

/** Compiles the library with the fixtures, which reach it only through its entry points. */
function build() {
  rmSync(OUT, { recursive: true, force: true });
  tsc('-p', 'test/conformance/tsconfig.json');
  const exports = { '.': './src/index.js', './client': './src/client/index.js' };
  const manifest = { name: 'nestjs-mcp-controllers', type: 'module', exports };
  writeFileSync(`${OUT}/package.json`, JSON.stringify(manifest));
}

async function scoredScenarios({ side, revision }) {
  const { output } = await suite('list', '--requirements', revision);
  const list = new RegExp(`^${side} scenarios.*\n((?:  - .*\n)+)`, 'im').exec(output);
  if (!list) throw new Error(`The suite lists no ${side} scenarios for ${revision}:\n${output}`);
  return list[1].match(/(?<=- ).*/g);
}

async function startTarget({ side, serverArgs = [] }) {
  if (side === 'client') {
    return { args: ['--command', `"${process.execPath}" ${FIXTURES}/client.js`], stop() {} };
  }
  const server = fork(`${FIXTURES}/server.js`, serverArgs);
  const exited = once(server, 'exit');
  const [url] = await Promise.race([once(server, 'message'), exited.then(() => [])]);
  if (!url) throw new Error('The fixture server did not start.');
  return { args: ['--url', url], stop: () => (server.kill(), exited) };
}

function readChecks(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('checks.json'))
    .flatMap((file) => JSON.parse(readFileSync(join(folder, file), 'utf8')));
}

// One scenario at a time: a whole set in one go does not fail on a client that crashes.
async function passes({ side, revision }, target, scenario) {
  const folder = `${OUT}/results/${side}-${revision}/${scenario}`;
  const selection = ['--scenario', scenario, '--spec-version', revision, '--force'];
  const { ok, output } = await suite(side, ...target.args, ...selection, '-o', folder);
  const checks = readChecks(folder);
  // The suite also exits with 0 when it has checked nothing.
  const passed = ok && checks.some(({ status }) => status === 'SUCCESS');
  console.log(`${passed ? 'pass' : 'FAIL'}  ${side} ${revision} ${scenario}`);
  if (!passed) console.log(output);
  for (const { status, id, errorMessage, description } of passed ? checks : []) {
    if (status === 'WARNING') console.log(`      warning ${id}: ${errorMessage ?? description}`);
  }
  return passed;
}

const [onlySide, onlyNamed = ''] = process.argv.slice(2);
const tool = newerTool('conformance');
build();

const counts = [];
for (const run of RUNS.filter(({ side }) => side === (onlySide ?? side))) {
  const all = run.scenarios ?? (await scoredScenarios(run));
  const scenarios = all.filter((name) => name.includes(onlyNamed));
  if (scenarios.length === 0) continue;
  const target = await startTarget(run);
  let passed = 0;
  try {
    for (const scenario of scenarios) if (await passes(run, target, scenario)) passed++;
  } finally {
    await target.stop();
  }
  const kind = run.scenarios ? 'unscored' : 'scored';
  counts.push(`${run.side} ${run.revision}: ${passed} of ${scenarios.length} ${kind} scenarios`);
  if (passed < scenarios.length) process.exitCode = 1;
}

if ((onlySide ?? 'authorization') === 'authorization') {
  const folder = `${OUT}/results/authorization`;
  const output = await runLoginScenarios(tool, `${FIXTURES}/login.js`, folder);
  const checks = readChecks(folder);
  const passed = LOGIN_SCENARIOS.filter(({ name, check }) => {
    const own = checks.filter(({ id }) => id.startsWith(check));
    const ok = own.length > 0 && own.every(({ status }) => status === 'SUCCESS');
    console.log(`${ok ? 'pass' : 'FAIL'}  authorization ${name}`);
    return ok;
  }).length;
  counts.push(`authorization server: ${passed} of ${LOGIN_SCENARIOS.length} scenarios`);
  if (passed < LOGIN_SCENARIOS.length) {
    console.log(output);
    process.exitCode = 1;
  }
}

if (counts.length === 0) throw new Error('No scenario matches the arguments.');
console.log(`\nPassed, on Node ${process.versions.node}:\n${counts.join('\n')}`);
