// The load generator. It runs in the parent, so none of its work counts as a server's.
import assert from 'node:assert/strict';
import { request as httpRequest } from 'node:http';
import { callRequest, listRequest, REFUSED, searchRequest } from './requests.js';
import { quantile } from './statistics.js';

export const CONNECTIONS = 8;

function send({ port, agent }, { method, path, headers, body }) {
  return new Promise((resolve, reject) => {
    const options = { host: '127.0.0.1', port, agent, method, path, headers, timeout: 60_000 };
    const request = httpRequest(options, (response) => {
      const chunks = [];
      response.on('data', (chunk) => chunks.push(chunk));
      response.on('error', reject);
      response.on('end', () =>
        resolve({ status: response.statusCode, bytes: Buffer.concat(chunks) }),
      );
    });
    request.on('timeout', () => request.destroy(new Error(`No answer to ${method} ${path}`)));
    request.on('error', reject).end(body);
  });
}

/** Sends one request and checks the meaning of its answer, whose bytes it returns. */
export async function sendChecked(server, request) {
  const { status, bytes } = await send(server, request);
  assert.equal(status, 200, bytes.toString('utf8', 0, 500));
  request.check(JSON.parse(bytes));
  return bytes;
}

async function checkRefusals(server, spec) {
  for (const change of REFUSED) {
    const { status, bytes } = await send(server, callRequest(spec, 0, change));
    const answer = JSON.parse(bytes);
    const isRefused = status >= 400 || answer.error || answer.result?.isError;
    assert.ok(isRefused, `${spec.side} accepted ${JSON.stringify(change)}`);
  }
}

/** Each connection has a request of its own. Every later answer must equal the checked first. */
export async function createLoad(server, spec) {
  const requestOf = { list: listRequest, search: searchRequest }[spec.scenario] ?? callRequest;
  if (requestOf === callRequest) await checkRefusals(server, spec);
  const lanes = [];
  for (let variant = 0; variant < CONNECTIONS; variant++) {
    const request = requestOf(spec, variant);
    lanes.push({ request, expected: await sendChecked(server, request) });
  }

  async function run({ ms, requests = Infinity }) {
    const latencies = [];
    const deadline = performance.now() + ms;
    await Promise.all(
      lanes.map(async ({ request, expected }) => {
        do {
          const start = performance.now();
          const { status, bytes } = await send(server, request);
          latencies.push(performance.now() - start);
          if (status !== 200 || !bytes.equals(expected)) {
            throw new Error(`${spec.side} answered ${status} ${bytes.toString('utf8', 0, 500)}`);
          }
        } while (performance.now() < deadline && latencies.length < requests);
      }),
    );
    return latencies;
  }

  async function measure(ms) {
    const cpuBefore = await server.ask('cpu');
    const start = performance.now();
    const latencies = await run({ ms });
    const seconds = (performance.now() - start) / 1000;
    const cpu = (await server.ask('cpu')) - cpuBefore;
    const count = latencies.length;
    return { cpu: cpu / count, rate: count / seconds, p99: quantile(latencies, 0.99) };
  }

  return { run, measure, bytes: lanes[0].expected.length };
}
