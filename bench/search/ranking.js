// Where `search_tools` puts the right tool, and how long its answers are.
//
//   node bench/search/ranking.js [--dist dist] [--misses] <file>...
//
// A file holds `routes`, each `[method, path, controller, handler, argument names]`, and `queries`,
// each `[query, ['POST /customers', ...]]` with the routes that would serve it. For a file of
// `operations` and `requests` (see bench/README.md), it gives recall with `limit: 10`.
import 'reflect-metadata';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { ExpressAdapter } from '@nestjs/platform-express';
import { findBuild, readJson, ROOT } from '../environment.js';
import * as operationsApp from './operations.app.js';
import * as routesApp from './routes.app.js';

const { values: options, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { dist: { type: 'string', default: join(ROOT, 'dist') }, misses: { type: 'boolean' } },
});
if (files.length === 0) throw new Error('Give the path of at least one data file.');
const dist = findBuild(options.dist);
const { McpRegistry } = await import(pathToFileURL(dist).href);
const testing = await import(pathToFileURL(join(dirname(dist), 'testing/index.js')).href);

/** Gives, for each call, the tools that its answer names, in order, and the answer's length. */
async function searchAll({ createApp }, data, calls) {
  const app = await (await createApp(new ExpressAdapter(), { data, dist })).init();
  const tools = new Map(
    app
      .get(McpRegistry)
      .getTools()
      .map((tool) => [tool.name, tool]),
  );
  const client = testing.createMcpTestClient(app);
  const answers = [];
  for (const call of calls) {
    const { content, structuredContent } = await client.callTool('search_tools', call);
    const { result, notice = '' } = structuredContent;
    const more = /More tools: ([^.]*)\./.exec(notice)?.[1].split(', ') ?? [];
    answers.push({
      named: [...result.map(({ name }) => name), ...more].map((name) => tools.get(name)),
      length: content.reduce((sum, { text }) => sum + text.length, 0),
    });
  }
  await client.close();
  await app.close();
  return answers;
}

const percent = (shares) =>
  `${((100 * shares.reduce((sum, share) => sum + share, 0)) / shares.length).toFixed(1)}%`;

async function rankQueries(file) {
  const { queries } = readJson(file);
  const answers = await searchAll(
    routesApp,
    file,
    queries.map(([query]) => ({ query })),
  );
  return answers.map(({ named, length }, at) => {
    const [query, wanted] = queries[at];
    const place = named.findIndex(({ method, path }) => wanted.includes(`${method} ${path}`)) + 1;
    if (options.misses && place !== 1)
      console.log(`${place || '-'}\t${query}\t${wanted[0]}\t${named[0]?.name ?? ''}`);
    return { place: place || Infinity, length };
  });
}

function summarise(outcomes) {
  const within = (cut) => percent(outcomes.map(({ place }) => Number(place <= cut)));
  const lengths = outcomes.map(({ length }) => length).sort((a, b) => a - b);
  return {
    queries: outcomes.length,
    first: within(1),
    'among five': within(5),
    named: within(Number.MAX_VALUE),
    'median characters': lengths[lengths.length >> 1],
  };
}

async function measureRecall(file) {
  const { operations, requests } = readJson(file);
  const ids = new Map(operations.map((one) => [operationsApp.toolNameOf(one), one.id]));
  const calls = requests.map(({ query }) => ({ query, limit: 10 }));
  const answers = await searchAll(operationsApp, file, calls);
  const recallAt = (cut) =>
    percent(
      answers.map(({ named }, at) => {
        const found = named.slice(0, cut).map(({ name }) => ids.get(name));
        const wanted = [...new Set(requests[at].operations)];
        return wanted.filter((id) => found.includes(id)).length / wanted.length;
      }),
    );
  return { requests: requests.length, 'recall at 5': recallAt(5), 'recall at 10': recallAt(10) };
}

const [ranks, recalls, all] = [{}, {}, []];
for (const file of files) {
  if (readJson(file).operations) {
    recalls[basename(file)] = await measureRecall(file);
    continue;
  }
  const outcomes = await rankQueries(file);
  ranks[basename(file)] = summarise(outcomes);
  all.push(...outcomes);
}
if (all.length > 0) console.table({ ...ranks, all: summarise(all) });
if (Object.keys(recalls).length > 0) console.table(recalls);
