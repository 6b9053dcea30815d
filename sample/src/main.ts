import { AuthService } from './auth/auth.service.js';
import { SEED_PASSWORD } from './database/seed.js';
import { freePort } from './free-port.js';

const ADMIN = 'ada@acme.example';

if (process.env.PORT === '0') process.env.PORT = await freePort();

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
