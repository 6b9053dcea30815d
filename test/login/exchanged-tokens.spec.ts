import { JwtService } from '@nestjs/jwt';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { McpAuthorizer } from 'nestjs-mcp-controllers';
import { bearer, send } from '../production/support.js';
import { resultOf, startApp } from '../support/app.js';
import { serve } from './support.js';
import { TrackerModule } from './tracker.js';

it("takes another server's token through an unedited guard, with fromJwt() and `headers`", async () => {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const { origin: issuer } = await serve((_request, response) => response.end(keys));
  const authorizer = McpAuthorizer.fromJwt(
    { issuer, jwksUri: issuer, audience: 'mcp' },
    (decision) => ({
      ...decision,
      headers: bearer(site.app.get(JwtService).sign({ sub: decision.subject })),
    }),
  );
  const site = await startApp({ imports: [TrackerModule], mcp: { authorizer } });
  const headers = bearer(
    await new SignJWT({ iss: issuer, aud: 'mcp', sub: 'ada' })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('5m')
      .sign(privateKey),
  );

  const client = await site.connect({ headers });
  expect(resultOf(await client.callTool({ name: 'whoami' }))).toEqual({ id: 'ada' });
  expect((await send(`${site.origin}/notes/me`, { headers })).status).toBe(401);
});
