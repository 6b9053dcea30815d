// How many of the operations that serve a request are among a search's first hits.
import { readJson } from '../environment.js';
import { sendChecked } from '../measure/load.js';
import { toolRequest } from '../measure/requests.js';
import { startServer } from '../measure/server-process.js';
import { toolNameOf } from './operations.app.js';
import { plainBm25 } from './plain-bm25.js';

const CUTS = [5, 10];

async function recallOf(requests, rank) {
  const recall = {};
  for (const limit of CUTS) {
    let sum = 0;
    for (const { query, operations } of requests) {
      const hits = await rank(query, limit);
      const wanted = [...new Set(operations)];
      sum += wanted.filter((id) => hits.includes(id)).length / wanted.length;
    }
    recall[limit] = (100 * sum) / requests.length;
  }
  return recall;
}

/** bench/README.md gives the format of the file in `options.data`. */
export async function measureRecall(adapter, options) {
  const { operations, requests } = readJson(options.data);
  const ids = new Map(operations.map((one) => [toolNameOf(one), one.id]));
  const server = await startServer(options, { app: 'operations', adapter, data: options.data });
  const ours = await recallOf(requests, async (query, limit) => {
    let hits;
    const check = ({ structuredContent }) => (hits = structuredContent.result);
    await sendChecked(server, toolRequest('search_tools', { query, limit }, 0, check));
    return hits.map(({ name }) => ids.get(name));
  });
  await server.stop();

  const rank = plainBm25(
    operations.map((one) =>
      [one.id, one.operationId, one.summary, one.description, ...one.tags, ...one.parameters].join(
        ' ',
      ),
    ),
  );
  const plain = await recallOf(requests, (query, limit) =>
    rank(query)
      .slice(0, limit)
      .map((at) => operations[at].id),
  );
  const sizes = { tools: operations.length, requests: requests.length };
  return Object.entries({ ours, plain }).map(([side, recall]) => {
    return { scenario: 'recall', adapter, side, ...sizes, recall };
  });
}
