import { measureJobs, measureScripts } from '../jobs/measure.js';
import { measureByScript } from '../results/measure.js';
import { measureRecall } from '../search/recall.js';
import { appOf, BASE_SIZE, casesOf, warmUpOf, withBaseline } from './cases.js';
import { measureChecks } from './checks.js';
import { measureInstructions } from './instructions.js';
import { createLoad, sendChecked } from './load.js';
import { callRequest, listRequest } from './requests.js';
import { startRestTraffic } from './rest-traffic.js';
import { startServer } from './server-process.js';
import { median } from './statistics.js';

const WINDOW_MS = 300;
const WARM_UP_PASSES = 4;
const OVERHEAD = { pairs: 8, rounds: 14, windowMs: 100 };

/** Every other round runs backwards, so that no side always follows the same one. */
const inTurn = (items, round) => (round % 2 === 0 ? items : items.toReversed());

async function interleave(loads, rounds, windowMs) {
  const samples = new Map(loads.map((load) => [load, []]));
  for (let round = 0; round < rounds; round++) {
    for (const load of inTurn(loads, round)) {
      // The other sides have emptied the processor's caches since the last turn.
      await load.run({ ms: windowMs / 10 });
      samples.get(load).push(await load.measure(windowMs));
    }
  }
  return [...samples.values()];
}

/** A server that idles for long starts cold, so the base size and the others take turns. */
export async function measureRequests(scenario, adapter, options) {
  const cases = casesOf(scenario, adapter, options);
  const results = [];
  for (const isBase of [true, false]) {
    const group = cases.filter(({ tools }) => (tools === BASE_SIZE) === isBase);
    results.push(...(await measureTogether(group, warmUpOf(scenario, options), options)));
  }
  return results.sort((a, b) => a.tools - b.tools);
}

/** Cases that differ only in era or caller share a server, as they would in production. */
async function measureTogether(cases, { requests, ms }, options) {
  const servers = new Map();
  const loads = [];
  for (const spec of cases) {
    const key = `${appOf(spec)} ${spec.tools}`;
    if (!servers.has(key)) {
      servers.set(key, await startServer(options, { ...spec, app: appOf(spec) }));
    }
    loads.push(await createLoad(servers.get(key), spec));
  }
  for (let pass = 0; pass < WARM_UP_PASSES; pass++) {
    for (const load of loads)
      await load.run({ requests: requests / WARM_UP_PASSES, ms: ms / WARM_UP_PASSES });
  }
  const samples = await interleave(loads, options.rounds, WINDOW_MS);
  for (const server of servers.values()) await server.stop();
  return cases.map((spec, at) => ({ ...spec, bytes: loads[at].bytes, samples: samples[at] }));
}

async function bootOnce(spec, options) {
  const server = await startServer(options, { ...spec, app: spec.side });
  const heap = await server.ask('heap');
  const start = performance.now();
  const era = spec.side === 'rest' ? undefined : 'modern';
  if (era) await sendChecked(server, listRequest({ ...spec, era }, 0));
  await sendChecked(server, callRequest({ ...spec, era }, 0));
  const firstUseMs = performance.now() - start;
  const usedHeap = await server.ask('heap');
  await server.stop();
  return { bootMs: server.bootMs, bootCpuMs: server.bootCpuMs, firstUseMs, heap, usedHeap };
}

export async function measureBoot(scenario, adapter, options) {
  const { sizes = [1000], route } = options;
  const sides = withBaseline(['rest', 'ours'], options);
  const cases = sizes.flatMap((tools) =>
    sides.map((side) => ({ scenario, adapter, tools, side, route, samples: [] })),
  );
  // The first start reads the files from disk, and is not counted.
  await bootOnce(cases.at(-1), options);
  for (let round = 0; round < options.rounds; round++) {
    for (const { samples, ...spec } of inTurn(cases, round)) {
      samples.push(await bootOnce(spec, options));
    }
  }
  return cases;
}

/**
 * Two processes of one app can differ by a few percent for as long as they live. So a sample here
 * is a fresh pair of processes, and its figure is the median of many short rounds.
 */
export async function measureOverhead(scenario, adapter, options) {
  const { sizes = [BASE_SIZE], pairs = OVERHEAD.pairs, route, control } = options;
  const results = [];
  for (const tools of sizes) {
    const cases = ['rest', 'ours'].map((side) => {
      return { scenario, adapter, tools, side, route, control, samples: [] };
    });
    for (let pair = 0; pair < pairs; pair++) {
      const order = inTurn(cases, pair);
      const sides = await Promise.all(
        order.map((spec) => startRestTraffic(spec, control ? 'rest' : spec.side, options)),
      );
      const loads = sides.map(({ load }) => load);
      await Promise.all(loads.map((load) => load.run(warmUpOf('call', options))));
      const rounds = await interleave(loads, OVERHEAD.rounds, OVERHEAD.windowMs);
      order.forEach(({ samples }, at) => {
        const middle = (key) => median(rounds[at].map((round) => round[key]));
        const growth = median(rounds[at].map(({ cpu }, round) => cpu / rounds[1 - at][round].cpu));
        samples.push({ cpu: middle('cpu'), rate: middle('rate'), p99: middle('p99'), growth });
      });
      for (const { server } of sides) await server.stop();
    }
    results.push(...cases);
  }
  return results;
}

async function measureSearch(scenario, adapter, options) {
  const recall = options.data ? await measureRecall(adapter, options) : [];
  return [...(await measureRequests(scenario, adapter, options)), ...recall];
}

/** `isAlone` says that the peer takes no part. One that `isOnRequest` is not in a full run. */
export const MEASURES = {
  jobs: { measure: measureJobs, adapters: ['express'], isAlone: true },
  scripts: { measure: measureScripts, adapters: ['express'], isAlone: true },
  checks: { measure: measureChecks, adapters: ['express'], isAlone: true },
  mask: { measure: measureByScript, adapters: ['express'], isAlone: true },
  call: { measure: measureRequests, adapters: ['express', 'fastify'] },
  large: { measure: measureRequests, adapters: ['express', 'fastify'] },
  list: { measure: measureRequests, adapters: ['express', 'fastify'] },
  search: { measure: measureSearch, adapters: ['express'], isAlone: true },
  context: { measure: measureByScript, adapters: ['express'], isAlone: true },
  shorten: { measure: measureByScript, adapters: ['express'], isAlone: true },
  types: { measure: measureByScript, adapters: ['express'], isAlone: true },
  boot: { measure: measureBoot, adapters: ['express'], isAlone: true },
  instructions: {
    measure: measureInstructions,
    adapters: ['express'],
    isAlone: true,
    isOnRequest: true,
  },
  overhead: { measure: measureOverhead, adapters: ['express'], isOnRequest: true },
};
