// The share of a small call that goes to checking its arguments and its answer. Most checks cannot
// be switched off, and two processes differ by more than they cost, so this reads a CPU profile.
import { BASE_SIZE, casesOf, warmUpOf } from './cases.js';
import { createLoad } from './load.js';
import { startServer } from './server-process.js';

const ROUND_MS = 500;

/** The functions at which each check begins, by their modules. */
const CHECKS = {
  arguments: { 'arguments/binding/canonical-call': ['canonicalCall'] },
  failures: { 'results/response-failure': ['findResponseFailure'] },
  headers: { 'results/response-headers': ['readResponseHeaders', 'maskHeaders'] },
  secrets: { 'results/mask-result': ['maskPayload'] },
};

/** A function that was renamed would seem to cost nothing, so each must be in the last build. */
async function mapFunctionsToChecks() {
  const checks = new Map();
  for (const [check, modules] of Object.entries(CHECKS)) {
    for (const [path, names] of Object.entries(modules)) {
      const exported = await import(`../../.cache/modules/${path}.js`);
      for (const name of names) {
        if (!exported[name]) throw new Error(`${path} has no ${name}. Update measure/checks.js.`);
        checks.set(name, check);
      }
    }
  }
  return checks;
}

/** Gives each sample of busy time the check that it is within, or else `other`. */
function labelSamples({ nodes, samples }, checks) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const labels = new Map();
  function label({ id, callFrame: { functionName, url }, children = [] }, above) {
    const isIdle = functionName === '(idle)' || url.startsWith('node:inspector');
    const own = above === 'other' ? (isIdle ? 'idle' : checks.get(functionName)) : undefined;
    labels.set(id, own ?? above);
    for (const child of children) label(byId.get(child), own ?? above);
  }
  label(nodes[0], 'other');
  return samples.map((id) => labels.get(id)).filter((one) => one !== 'idle');
}

function toPercentages(labels) {
  const share = (test) => (100 * labels.filter(test).length) / labels.length;
  const each = Object.keys(CHECKS).map((check) => [check, share((one) => one === check)]);
  return { ...Object.fromEntries(each), all: share((one) => one !== 'other') };
}

export async function measureChecks(scenario, adapter, options) {
  const { rounds, route } = options;
  const checks = await mapFunctionsToChecks();
  const one = { route, sizes: [BASE_SIZE], eras: ['modern'], sides: ['ours'] };
  const [spec] = casesOf('call', adapter, one);
  const server = await startServer(options, { ...spec, app: 'ours' });
  const load = await createLoad(server, spec);
  await load.run(warmUpOf('call', options));
  await server.ask('startProfile');
  await load.run({ ms: rounds * ROUND_MS });
  const labels = labelSamples(await server.ask('stopProfile'), checks);
  await server.stop();

  const size = Math.floor(labels.length / rounds);
  const samples = Array.from({ length: rounds }, (_, round) =>
    toPercentages(labels.slice(round * size, (round + 1) * size)),
  );
  return [{ scenario, adapter, samples }];
}
