import type { FetchLike } from '@modelcontextprotocol/client';
import type { INestApplication } from '@nestjs/common';
import type { Server } from '../invocation/server.interface.js';
import { findHost } from '../module/server-host.js';
import type { Settings } from '../options/settings.js';
import { fetchInProcess } from './in-process-fetch.js';

/** One test caller's in-process access to an app, which need not be listening. */
export interface AppUnderTest {
  readonly server: Server;
  readonly origin: string;
  readonly fetch: FetchLike;
  /**
   * Whether a request came from this caller, or is a route's request that serves this caller's
   * call.
   */
  isOurs(request: { socket: { address(): unknown } }): boolean;
}

export function refuse(helper: string, problem: string): never {
  throw new Error(`Cannot use ${helper}(): ${problem}`);
}

// The origin that the app's real clients use, so that the `allowedHosts` check passes.
function chooseOrigin({ publicUrl, allowedHosts }: Settings): string {
  return publicUrl ? new URL(publicUrl).origin : `http://${allowedHosts?.[0] ?? 'localhost'}`;
}

export function reachApp(helper: string, app: INestApplication, id?: string): AppUnderTest {
  if (typeof app?.getHttpAdapter !== 'function') {
    refuse(
      helper,
      'it takes an HTTP application. Pass what createNestApplication() gives, after app.init().',
    );
  }
  const host =
    findHost(app) ?? refuse(helper, 'the app does not import McpModule.forRoot(). Add it.');
  const { server } =
    host.find(id) ?? refuse(helper, 'the server is not enabled. Set `enabled: true`.');

  const address = { address: '127.0.0.1', family: 'IPv4', port: 0 };
  const peer = { remoteAddress: '127.0.0.1', remoteFamily: 'IPv4', address: () => address };
  return {
    server,
    origin: chooseOrigin(server.settings),
    async fetch(url, init) {
      await host.ready();
      return fetchInProcess(server.dispatcher, peer, new URL(url), init);
    },
    // A route's request has the same peer as the MCP request that it serves.
    isOurs: ({ socket }) => socket.address() === address,
  };
}
