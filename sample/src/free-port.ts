import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

/** The login and upload URLs need the app's address before it boots, so `listen(0)` will not do. */
export async function freePort(): Promise<string> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return String(port);
}
