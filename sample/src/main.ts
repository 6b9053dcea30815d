import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { AuthService } from './auth/auth.service.js';
import { SEED_PASSWORD } from './database/seed.js';

const ADMIN = 'ada@acme.example';

// The login needs its URL before the app boots, so a free port is picked here.
if (process.env.PORT === '0') {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  process.env.PORT = String((probe.address() as AddressInfo).port);
  await once(probe.close(), 'close');
}

const { createApp } = await import('./create-app.js');
const app = await createApp({ logger: ['fatal', 'error', 'warn'] });
app.enableShutdownHooks();
// Loopback only: the seeded passwords and the default JWT secret are public.
await app.listen(process.env.PORT ?? 3000, '127.0.0.1');

console.log(`
MCP endpoint: ${await app.getUrl()}/mcp
Token:        ${await app.get(AuthService).tokenFor(ADMIN)}

Give a host the URL, and sign in as ${ADMIN} with the password "${SEED_PASSWORD}".
Or give it the token, which is that admin's. sample/README.md lists the other users.
`);
