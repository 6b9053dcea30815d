// Serves calls on each adapter, and writes the catalog to catalog.json.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { propagation, ProxyTracerProvider, trace } from '@opentelemetry/api';
import { Redis } from 'ioredis';
import { createMcpClient } from 'nestjs-mcp-controllers/client';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { createAppModule } from './app.module.js';
import { startIssuer, startRedis } from './servers.js';

trace.setGlobalTracerProvider(new ProxyTracerProvider());
propagation.setGlobalPropagator({
  inject: (_context, headers, setter) => setter.set(headers, 'x-trace', 'carried'),
  extract: (context) => context,
  fields: () => ['x-trace'],
});

const ORDER = { id: 7, name: 'Ada', lines: [{ count: 1 }] };

async function use(app: INestApplication, token: string) {
  await app.listen(0, '127.0.0.1');
  const origin = await app.getUrl();
  // These use '@modelcontextprotocol/client'.
  const connect = (path: string, key: string) =>
    createMcpClient({ url: origin + path, headers: { authorization: `Bearer ${key}` } });
  const [client, guarded] = [connect('/mcp', token), connect('/guarded', 'key')];

  const tools = await client.listTools();
  const { properties }: any = tools.find(({ name }) => name === 'order')!.inputSchema;
  assert.deepEqual(Object.keys(properties), ['id', 'name', 'lines']);
  assert.deepEqual([properties.id.type, properties.name.minLength], ['integer', 2]);
  assert.deepEqual(properties.lines.items.required, ['count']);
  writeFileSync('catalog.json', JSON.stringify(tools));

  for (const one of [client, guarded]) {
    const { structuredContent } = await one.callTool('order', ORDER);
    assert.deepEqual(structuredContent, { result: { id: 7, name: 'Ada', trace: 'carried' } });
  }
  assert.equal((await client.callTool('order', { ...ORDER, name: 'A' })).isError, true);
  // A standalone tool's result passes an interceptor, which uses 'rxjs'.
  assert.deepEqual((await client.callTool('double', { n: 2 })).structuredContent, { result: 4 });
  for (const path of ['/mcp', '/guarded', '/login']) {
    await assert.rejects(connect(path, 'wrong').ping(), { httpStatus: 401 });
  }

  const read = async (path: string, init?: RequestInit): Promise<any> =>
    (await fetch(origin + path, init)).json();
  const resource = await read('/.well-known/oauth-protected-resource/login');
  const issuerPath = new URL(resource.authorization_servers[0]).pathname.replace(/\/$/, '');
  const metadata = await read(`/.well-known/oauth-authorization-server${issuerPath}`);
  const registered = await read(new URL(metadata.registration_endpoint).pathname, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      redirect_uris: ['http://127.0.0.1/back'],
      token_endpoint_auth_method: 'none',
    }),
  });
  assert.equal(typeof registered.client_id, 'string');

  await Promise.all([client.close(), guarded.close()]);
  await app.close();
}

async function main() {
  const [{ issuer, token }, path] = await Promise.all([startIssuer(), startRedis()]);
  const redis = new Redis({ path });
  const options = { logger: ['error' as const], abortOnError: false, forceCloseConnections: true };
  for (const Adapter of [ExpressAdapter, FastifyAdapter]) {
    // A testing module gets its adapter later than a real app does.
    for (const isTest of [false, true]) {
      const module = createAppModule(issuer, createRedisStore({ path }, { timeoutMs: 10_000 }));
      const app = isTest
        ? (await Test.createTestingModule({ imports: [module] }).compile()).createNestApplication(
            new Adapter(),
            options,
          )
        : await NestFactory.create(module, new Adapter(), options);
      await use(app, token);
      assert.equal(await redis.del('mcp:v1:rate:default:subject:ada'), 1);
    }
  }
  process.exit(0);
}

// A promise that never settles would otherwise pass for success.
process.exitCode = 1;
void main();
