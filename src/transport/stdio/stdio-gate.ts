import { STATUS_CODES, type IncomingHttpHeaders } from 'node:http';
import type { Caller } from '../../authorization/caller.js';
import type { Cancellation } from '../../common/cancellation.js';
import { Failure } from '../../common/failure.js';
import type { Peer } from '../../dispatch/synthetic-socket.js';
import { admit } from '../../invocation/admit.js';
import type { Server } from '../../invocation/server.interface.js';
import { listNamedEntries } from '../../protocol/named-by.js';
import { STDIO_GATE, type StdioGate } from '../endpoint.js';

const LOCAL_PEER: Peer = { remoteAddress: '127.0.0.1', remoteFamily: 'IPv4' };

/**
 * Authorizes a stdio message. It is sent to the endpoint as an in-process request, so that the
 * app's middleware runs and the authorizer gets the adapter's request object, as over HTTP.
 */
export function admitOverStdio(
  server: Server,
  headers: IncomingHttpHeaders,
  line: { bytes: Buffer; value: unknown },
  cancellation: Cancellation,
): Promise<Caller | Failure> {
  return new Promise((resolve) => {
    const gate: StdioGate = async (adapters) => {
      const from = { transport: 'stdio' as const, headers, peer: LOCAL_PEER, cancellation };
      resolve(await admit(server, { ...adapters, ...from }, listNamedEntries(server, line.value)));
    };
    server.dispatcher.send(
      LOCAL_PEER,
      {
        method: 'POST',
        url: server.settings.path,
        headers: { ...headers },
        body: line.bytes.toString(),
      },
      {
        data() {},
        // This takes effect only if middleware answered before the request reached the endpoint.
        end: (_finished, { statusCode: status }) =>
          resolve(
            Failure.refusal(
              status,
              `The app's middleware answered ${status} ${STATUS_CODES[status]}.`,
            ),
          ),
      },
      (socket) => Object.assign(socket, { [STDIO_GATE]: gate }),
    );
  });
}
