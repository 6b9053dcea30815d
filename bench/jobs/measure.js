import assert from 'node:assert/strict';
import { startServer } from '../measure/server-process.js';
import { connectAgent } from './agent.js';
import { JOBS, TOO_LARGE, totalByPages, totalByScript } from './jobs.js';
import { INVOICES_BY_YEAR, listInvoices, totalByCustomer } from './shop-data.js';

const LISTED_ROUTES = 1000;
const WARM_UP_ROUNDS = 3;

async function costJobs(scenario, adapter, side, options) {
  const server = await startServer(options, { app: 'shop', adapter, side });
  const cases = [];
  for (const [job, steps] of Object.entries(JOBS)) {
    const agent = await connectAgent(server);
    const outcome = await steps[side](agent);
    const isRefused = outcome === TOO_LARGE;
    if (!isRefused) await steps.check(agent, outcome);
    cases.push({ scenario, adapter, job, side, isRefused, samples: [agent.cost] });
    await agent.close();
  }
  await server.stop();
  return cases;
}

async function costList(adapter, side, options) {
  const app = side === 'plain' ? 'ours' : 'wholeJobs';
  const server = await startServer(options, { app, adapter, tools: LISTED_ROUTES });
  const agent = await connectAgent(server);
  const names = (await agent.listTools()).map(({ name }) => name);
  if (side === 'plain') assert.equal(names.length, LISTED_ROUTES);
  else assert.deepEqual(names, ['search_tools', 'call_read_tool', 'call_write_tool', 'run_script']);
  await agent.close();
  await server.stop();
  return { scenario: 'listSize', adapter, tools: LISTED_ROUTES, side, samples: [agent.cost] };
}

/** Calls, approvals and characters. They are the same on every run, so each has one sample. */
export async function measureJobs(scenario, adapter, options) {
  const cases = [];
  for (const side of ['plain', 'whole']) {
    cases.push(...(await costJobs(scenario, adapter, side, options)));
    cases.push(await costList(adapter, side, options));
  }
  return cases;
}

async function startShop(adapter, side, options) {
  const server = await startServer(options, { app: 'shop', adapter, side });
  return { side, server, agent: await connectAgent(server) };
}

const runTrivialScript = async (agent) =>
  (await agent.call('run_script', { script: 'return 6 * 7;' })).structuredContent.result;

/** The CPU time of the server's whole process, so a script's worker thread counts. */
export async function measureScripts(scenario, adapter, options) {
  const whole = await startShop(adapter, 'whole', options);
  const plain = await startShop(adapter, 'plain', options);
  const works = [{ ...whole, rows: 0, run: runTrivialScript, expected: 42, samples: [] }];
  for (const [key, rows] of Object.entries(INVOICES_BY_YEAR)) {
    const year = Number(key);
    const expected = totalByCustomer(listInvoices(year));
    works.push(
      { ...whole, rows, run: (agent) => totalByScript(agent, year), expected, samples: [] },
      { ...plain, rows, run: (agent) => totalByPages(agent, year), expected, samples: [] },
    );
  }

  for (let round = -WARM_UP_ROUNDS; round < options.rounds; round++) {
    for (const { server, agent, run, expected, samples } of works) {
      const before = await server.ask('cpu');
      assert.deepEqual(await run(agent), expected);
      const cpu = (await server.ask('cpu')) - before;
      if (round >= 0) samples.push({ cpu });
    }
  }
  for (const { server, agent } of [whole, plain]) {
    await agent.close();
    await server.stop();
  }
  return works.map(({ side, rows, samples }) => ({ scenario, adapter, side, rows, samples }));
}
