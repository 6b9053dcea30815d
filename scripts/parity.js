// Generates apps and values from a seed, makes each call over HTTP and as a tool of the built
// package, and fails on any difference that the manual does not state.
// Usage: node scripts/parity.js [--calls 100000] [--seed 1] [--apps 0-24]
// `--apps` runs only some of the apps, to repeat a difference or to share a run between cores.
import { parseArgs } from 'node:util';
import { startApp } from '../test/parity/generated/app.js';
import { planCall } from '../test/parity/generated/call.js';
import { differenceOf, faultOfRefusal, resultOf } from '../test/parity/generated/compare.js';
import { Connection } from '../test/parity/generated/connection.js';
import { Dice } from '../test/parity/generated/dice.js';
import { planApp } from '../test/parity/generated/plan.js';

const CONNECTIONS = 32;
const MIN_APPS = 8;
const MAX_CALLS_FOR_AN_APP = 20_000;
const MAX_SHOWN = 10;

// A quarter of the calls end in an exception, whose stack nobody reads.
Error.stackTraceLimit = 1;

const option = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({
  options: { calls: option('100000'), seed: option('1'), apps: { type: 'string' } },
});
const [calls, seed] = [values.calls, values.seed].map(Number);
if (![calls, seed].every((value) => Number.isInteger(value) && value > 0)) {
  throw new Error('--calls and --seed take a whole number above 0.');
}

const tally = new Map();
const count = (outcome) => tally.set(outcome, (tally.get(outcome) ?? 0) + 1);
let differences = 0;

/** The call as one of the protocol's two eras sends it. A few take the SDK's path, or a built-in tool. */
function mcpRequestOf(dice, plan, route, { args, headers }) {
  let params = { name: route.name, arguments: args };
  if (plan.search && dice.chance(0.2)) {
    params = {
      name: route.method === 'GET' ? 'call_read_tool' : 'call_write_tool',
      arguments: params,
    };
  }
  const own = { accept: 'application/json, text/event-stream', ...headers };
  if (dice.chance(0.5)) {
    const version = '2026-07-28';
    params._meta = {
      'io.modelcontextprotocol/protocolVersion': version,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    Object.assign(own, {
      'mcp-protocol-version': version,
      'mcp-method': 'tools/call',
      'mcp-name': params.name,
    });
  }
  // The direct path leaves a message with a key that it does not know to the SDK.
  if (dice.chance(0.02)) params.unknown = true;
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  return { method: 'POST', path: '/mcp', headers: own, body };
}

async function callBothWays(connection, dice, plan, appNumber) {
  const route = dice.pick(plan.routes);
  const call = planCall(dice, route, plan);
  const { request, args, expected } = call;
  const result = resultOf(await connection.send(mcpRequestOf(dice, plan, route, call)));
  if (expected.mayRefuseFalse && result.content[0].text.includes('though it is sent as false')) {
    expected.refusal ??= 'a write whose false would be read as true';
  }
  const response = expected.refusal ? undefined : await connection.send(request);
  const fault = response
    ? differenceOf(result, response, expected)
    : faultOfRefusal(result, expected);
  count(
    response
      ? `${String(response.status)[0]}xx both ways`
      : `refused as stated: ${expected.refusal}`,
  );
  if (!fault || ++differences > MAX_SHOWN) return;
  console.log(`\nFAIL --apps ${appNumber} (${plan.platform}): ${fault}`);
  const http = response && `${response.status} ${response.text}`;
  for (const [name, value] of Object.entries({ route, request, http, args, result })) {
    console.log(`  ${name}: ${JSON.stringify(value)}`);
  }
}

async function runApp(number, share) {
  const dice = new Dice(seed, number);
  const plan = planApp(dice, number);
  const app = await startApp(plan);
  const { port } = app.getHttpServer().address();
  let left = share;
  const work = async () => {
    const connection = new Connection(port);
    // A call takes all its choices before its first await, so their order never depends on timing.
    while (left-- > 0) await callBothWays(connection, dice, plan, number);
    connection.close();
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, work));
  await app.close();
}

const started = performance.now();
const apps = Math.max(MIN_APPS, Math.ceil(calls / MAX_CALLS_FOR_AN_APP));
const [first = 0, last = values.apps ? first : apps] = values.apps?.split('-').map(Number) ?? [];
const numbers = [...Array(apps).keys()].filter((number) => number >= first && number <= last);
if (numbers.length === 0) throw new Error(`--apps takes a number or a range within 0-${apps - 1}.`);
for (const number of numbers) {
  await runApp(number, Math.floor(calls / apps) + (number < calls % apps ? 1 : 0));
  if (number % 10 === 9) console.log(`${number + 1} of ${apps} apps, ${differences} differences`);
}

const made = [...tally.values()].reduce((sum, value) => sum + value, 0);
const seconds = Math.round((performance.now() - started) / 1000);
console.log(
  `\n${made} calls to ${numbers.length} apps in ${seconds} s, with seed ${seed} on Node ${process.version}`,
);
for (const outcome of [...tally.keys()].sort((a, b) => a.localeCompare(b))) {
  console.log(`     ${outcome}: ${tally.get(outcome)}`);
}
console.log(`${differences === 0 ? 'ok  ' : 'FAIL'} Differences: ${differences}`);
process.exit(differences === 0 ? 0 : 1);
