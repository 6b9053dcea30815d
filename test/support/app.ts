import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { INestApplication, ModuleMetadata, NestApplicationOptions } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { McpModule, type McpModuleOptions } from 'nestjs-mcp-controllers';
import { findHost } from '../../src/module/server-host.js';
import { checkHostRules } from '../../src/schema/host-rules.js';
import { express, nestMajor } from './adapters.js';
import { keepIdleConnections } from './raw.js';

export type Era = 'modern' | 'legacy';
export const eras: Era[] = ['modern', 'legacy'];

export interface AppSpec extends ModuleMetadata {
  /** Options for `McpModule.forRoot`; open to all without an authorizer. `false` adds no module. */
  mcp?: McpModuleOptions | false;
  adapter?: { create(): any };
  appOptions?: NestApplicationOptions;
  setup?: (app: any) => unknown;
}

const cleanups: (() => Promise<unknown>)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** The official client, connected to `url`. It is closed when the test file ends. */
export async function connect(
  url: string,
  { headers = {}, era = 'modern' as Era, capabilities = {} } = {},
) {
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    { capabilities, ...(era === 'modern' && { versionNegotiation: { mode: 'auto' } }) },
  );
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
  cleanups.push(() => client.close());
  return client;
}

/** Every schema that a test's app generates must suit every host. */
function expectPortableSchemas(app: INestApplication) {
  const tools = findHost(app)?.endpoints.flatMap(({ server }) => [
    ...server.catalog.tools.values(),
  ]);
  const findings = (tools ?? []).flatMap(({ info: entry, options }) =>
    [
      ...(options.inputJsonSchema ? [] : checkHostRules(entry.inputSchema, 'input')),
      ...(entry.outputSchema ? checkHostRules(entry.outputSchema, 'output') : []),
    ].map((finding) => `${entry.name}: ${finding}`),
  );
  expect(findings).toEqual([]);
}

/** A real Nest app on a loopback port, with its log. It is closed when the test file ends. */
export async function startApp({
  mcp = {},
  adapter = express,
  appOptions,
  setup,
  ...metadata
}: AppSpec) {
  const logs = { warn: [] as string[], error: [] as string[] };
  const record =
    (lines: string[]) =>
    (...parts: unknown[]) =>
      lines.push(parts.map(String).join(' '));
  const warn = (...parts: unknown[]) => {
    // Nest 10 warns whenever hashing a module takes 10 ms, as any may on a busy machine.
    if (!/ms to serialize/.test(String(parts[0]))) record(logs.warn)(...parts);
  };
  const logger = { log() {}, warn, error: record(logs.error) };

  const imports = [...(metadata.imports ?? [])];
  if (mcp) imports.push(McpModule.forRoot({ allowUnauthenticated: !mcp.authorizer, ...mcp }));
  const module = await Test.createTestingModule({ ...metadata, imports })
    .setLogger(logger)
    .compile();
  const app: INestApplication = module.createNestApplication(adapter.create(), {
    logger,
    forceCloseConnections: true,
    ...appOptions,
  });
  // As NestFactory does. Until then, Nest 10's Fastify adapter has no `use()`.
  if (nestMajor === 10) await app.getHttpAdapter().init?.();
  keepIdleConnections(app.getHttpServer());
  await setup?.(app);
  await app.listen(0, '127.0.0.1');
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= app.close());
  cleanups.push(close);
  expectPortableSchemas(app);

  const origin = `http://127.0.0.1:${app.getHttpServer().address().port}`;
  const url = origin + ((mcp && mcp.path) || '/mcp');
  return {
    app,
    origin,
    url,
    logs,
    close,
    connect: (options?: Parameters<typeof connect>[1]) => connect(url, options),
  };
}

export const textOf = (result: any): string => result.content[0].text;
export const resultOf = (result: any) => {
  if (result.isError) throw new Error(`Expected a result, got ${textOf(result)}`);
  return result.structuredContent.result;
};
export const errorOf = (result: any) => {
  if (!result.isError) throw new Error(`Expected an error, got ${textOf(result)}`);
  return JSON.parse(textOf(result)).error;
};
