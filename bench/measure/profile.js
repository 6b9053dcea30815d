import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { OUTPUT } from '../environment.js';
import { textTable } from '../report/tables.js';
import { appOf, BASE_SIZE, casesOf, warmUpOf } from './cases.js';
import { createLoad } from './load.js';
import { startRestTraffic } from './rest-traffic.js';
import { startServer } from './server-process.js';

const PROFILE_MS = 5000;
const OWNERS = [
  [/node_modules\/@nestjs\//, 'Nest'],
  [/node_modules\/(@modelcontextprotocol|@hono|hono)\//, 'SDK'],
  [/node_modules\/zod\//, 'Zod'],
  [/node_modules\/@rekog\//, 'peer'],
  [/node_modules\/(class-validator|class-transformer|validator)\//, 'class-validator'],
  [/node_modules\/(express|router|body-parser|raw-body|type-is|etag|path-to-regexp)\//, 'Express'],
  [/node_modules\/(@?fastify|find-my-way)\//, 'Fastify'],
  [/node_modules\//, 'other packages'],
  [/\/bench\/app\//, 'the app'],
  [/^node:/, 'Node'],
];

async function record(scenario, adapter, options) {
  const { sides: [side] = ['ours'], eras: [era] = ['modern'], route } = options;
  const [tools] = options.sizes ?? [scenario === 'boot' ? 1000 : BASE_SIZE];
  const plain = { scenario, adapter, tools, side, route };
  if (scenario === 'boot') {
    return { server: await startServer(options, { ...plain, app: side, profileBoot: true }) };
  }
  let server, load;
  if (scenario === 'overhead') {
    ({ server, load } = await startRestTraffic(plain, side, options));
  } else {
    const one = { route, sizes: [tools], eras: [era], sides: [side] };
    const [spec] = casesOf(scenario, adapter, one);
    if (!spec) throw new Error(`The scenario ${scenario} has no side ${side}.`);
    server = await startServer(options, { ...spec, app: appOf(spec) });
    load = await createLoad(server, spec);
  }
  await load.run(warmUpOf(scenario === 'overhead' ? 'call' : scenario, options));
  await server.ask('startProfile');
  return { server, requests: (await load.run({ ms: PROFILE_MS })).length };
}

/** Self time by function and by owner. A built-in, such as a regex, belongs to its caller. */
function selfTimes({ nodes, samples, timeDeltas }, ours) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const parents = new Map(nodes.flatMap((node) => (node.children ?? []).map((id) => [id, node])));
  function ownerOf({ id, callFrame: { url, functionName } }) {
    if (functionName === '(garbage collector)') return 'garbage collector';
    if (!url) return parents.has(id) ? ownerOf(parents.get(id)) : 'Node';
    if (url.startsWith(ours)) return 'ours';
    return OWNERS.find(([pattern]) => pattern.test(url))?.[1] ?? 'Node';
  }
  const functions = new Map();
  const owners = new Map();
  const add = (map, key, time) => map.set(key, (map.get(key) ?? 0) + time);
  samples.forEach((id, at) => {
    const node = byId.get(id);
    const { functionName, url, lineNumber } = node.callFrame;
    const isProfiler = parents.get(id)?.callFrame.url.startsWith('node:inspector');
    if (functionName === '(idle)' || isProfiler) return;
    const file = url.replace(ours, '').replace(/.*\/(node_modules|bench)\//, '');
    const place = url ? `${file}:${lineNumber + 1}` : `[${ownerOf(node)}]`;
    add(functions, `${functionName.slice(0, 50) || '(anonymous)'} ${place}`, timeDeltas[at]);
    add(owners, ownerOf(node), timeDeltas[at]);
  });
  return { functions, owners };
}

export async function profile(scenario, adapter, options) {
  const { server, requests } = await record(scenario, adapter, options);
  const recording = await server.ask('stopProfile');
  await server.stop();
  mkdirSync(OUTPUT, { recursive: true });
  const name = [scenario, adapter, options.sides?.[0] ?? 'ours', options.node.version].join('-');
  const file = join(OUTPUT, `${name}.cpuprofile`);
  writeFileSync(file, JSON.stringify(recording));

  const { functions, owners } = selfTimes(
    recording,
    `${pathToFileURL(dirname(options.dist)).href}/`,
  );
  const total = [...owners.values()].reduce((sum, time) => sum + time);
  const table = (title, times) =>
    textTable({
      head: ['Share', requests ? 'µs a request' : 'ms', title],
      rows: [...times]
        .sort((a, b) => b[1] - a[1])
        .slice(0, 35)
        .map(([key, time]) => [
          `${((100 * time) / total).toFixed(1)}%`,
          (time / (requests ?? 1000)).toFixed(1),
          key,
        ]),
    });
  console.log([file, table('Self time', functions), table('Package', owners), ''].join('\n\n'));
}
