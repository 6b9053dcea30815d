import { validateHeaderName, validateHeaderValue, type IncomingHttpHeaders } from 'node:http';
import { Writable } from 'node:stream';
import type { INestApplication } from '@nestjs/common';
import { logError } from '../common/log-error.js';
import { checkOptions, count, object, text } from '../options/check-options.js';
import { findHost } from './server-host.js';

export interface McpStdioOptions {
  /** What the authorizer and the guards see on every request. An `undefined` value is left out. */
  headers?: Readonly<Record<string, string | undefined>>;
  /** @default 16 */
  maxConcurrentRequests?: number;
  /** The server's `id`. @default 'default' */
  server?: string;
}

const RULES = { headers: object, maxConcurrentRequests: count, server: text };

function refuse(problem: string): never {
  throw new Error(`Cannot serve MCP over stdio: ${problem}`);
}

function readHeaders(given: McpStdioOptions['headers'] = {}): IncomingHttpHeaders {
  const headers: IncomingHttpHeaders = { host: 'localhost' };
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) continue;
    // A token read from a file ends in a newline.
    const trimmed = value.trim();
    validateHeaderName(name);
    validateHeaderValue(name, trimmed);
    headers[name.toLowerCase()] = trimmed;
  }
  return headers;
}

/**
 * Serves the app over stdin and stdout, with no port opened. From this call on, whatever else is
 * written to stdout goes to stderr: pass a factory, so that this covers the app's boot. It resolves
 * once the server is up. When stdin closes, the app is closed and the process exits.
 */
export async function serveMcpStdio(
  appOrFactory: INestApplication | (() => INestApplication | Promise<INestApplication>),
  options: McpStdioOptions = {},
): Promise<void> {
  const problems = checkOptions(options, RULES);
  if (problems.length > 0) refuse(problems.join(' '));
  const headers = readHeaders(options.headers);
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);

  const app = typeof appOrFactory === 'function' ? await appOrFactory() : appOrFactory;
  if (!('getHttpAdapter' in app)) {
    refuse(
      'an application context has no middleware to pass. Use NestFactory.create(); no port is opened.',
    );
  }
  await app.init();
  const host = findHost(app) ?? refuse('the app does not import McpModule.forRoot(). Add it.');
  const endpoint =
    host.find(options.server) ?? refuse('the server is not enabled. Set `enabled: true`.');
  await host.ready();

  const { StdioConnection } = await import('../transport/stdio/stdio-connection.js');
  const connection = new StdioConnection(endpoint.server, {
    input: process.stdin,
    output: new Writable({ write: (chunk: Buffer, _encoding, done) => void write(chunk, done) }),
    headers,
    limit: options.maxConcurrentRequests ?? 16,
  });
  // The host has exited, so end stdin too.
  process.stdout.on('error', () => process.stdin.destroy());
  // This also covers a signal, on which Nest closes the app.
  endpoint.closeStdio = () => connection.drain();
  void connection.ended
    .then(() => connection.drain())
    .then(() => app.close())
    .catch((error: unknown) => {
      logError('The app failed to close', error);
      process.exitCode = 1;
    })
    // A timer or socket that the app leaves open must not keep a host's child process alive.
    .then(() => process.exit());
}
