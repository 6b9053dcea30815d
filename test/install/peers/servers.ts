import { spawn } from 'node:child_process';
import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** An issuer's keys, and a token of it. It is signed by hand, so that only the library loads 'jose'. */
export async function startIssuer() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keys = JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] });
  const server = createServer((_, response) => response.end(keys))
    .listen(0, '127.0.0.1')
    .unref();
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const signed = [{ alg: 'RS256' }, { iss: issuer, aud: 'orders', sub: 'ada', exp: 2 ** 32 }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const signature = sign('sha256', Buffer.from(signed), privateKey).toString('base64url');
  return { issuer, token: `${signed}.${signature}` };
}

/** Gives the socket of a Redis that ends with this process. */
export async function startRedis(): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'redis-'));
  const path = join(folder, 'socket');
  const redis = spawn('redis-server', ['--port', '0', '--unixsocket', path, '--save', '']);
  process.on('exit', () => {
    redis.kill();
    rmSync(folder, { recursive: true });
  });
  await new Promise((resolve, reject) => {
    redis.on('error', reject).on('exit', reject);
    redis.stdout.on('data', (chunk) => /ready to accept/i.test(String(chunk)) && resolve(path));
  });
  return path;
}
