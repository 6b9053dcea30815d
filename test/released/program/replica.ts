// A replica of the notes app on a Redis of its own, as data/redis.json was recorded from.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import type { TestContext } from 'node:test';
import { Redis } from 'ioredis';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { ADA, rpc, start } from './support.js';

export async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');

  const server = spawn('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '']);
  await new Promise((resolve, reject) => {
    server.on('error', reject).on('exit', reject);
    server.stdout.on('data', (chunk) => String(chunk).includes('Ready to accept') && resolve(port));
  });
  const [redis, subscriber] = [new Redis(port, '127.0.0.1'), new Redis(port, '127.0.0.1')];
  function stop() {
    redis.disconnect();
    subscriber.disconnect();
    server.kill();
  }
  return { port, redis, subscriber, stop };
}

export async function startReplica(test: TestContext, port: number) {
  const replica = await start(test, {
    store: createRedisStore(`redis://127.0.0.1:${port}`, { timeoutMs: 10_000 }),
    confirmation: { secret: 'a secret for this test, of 32 bytes or more' },
    rateLimit: { limit: 10, windowMs: 600_000 },
    sessions: true,
  });

  /** Calls remove_note: with no state, to be asked; with one, to accept the question. */
  async function remove(id: number, approval?: { key: string; requestState: string }) {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
    };
    const answer = approval && {
      requestState: approval.requestState,
      inputResponses: { [approval.key]: { action: 'accept', content: {} } },
    };
    const headers = {
      ...ADA,
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': 'remove_note',
    };
    return (
      await replica.post(
        rpc('tools/call', { name: 'remove_note', arguments: { id }, _meta, ...answer }),
        headers,
      )
    ).json.result;
  }
  return { ...replica, remove };
}
