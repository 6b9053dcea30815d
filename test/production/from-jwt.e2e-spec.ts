import { Controller, Get, Injectable, Req, UseGuards, type ExecutionContext } from '@nestjs/common';
import { AuthGuard, PassportModule, PassportStrategy } from '@nestjs/passport';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { getMcpCall, McpAuthorizer, McpTool } from 'nestjs-mcp-controllers';
import { ExtractJwt, Strategy } from 'passport-jwt';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { bearer, call, freePort, list, listen, namesOf, send } from './support.js';

const audience = 'https://api.example.com/mcp';
const REST_SECRET = 'only-for-this-test';
const now = () => Math.floor(Date.now() / 1000);

let keys: Record<string, any>;
let jwks: object;
let issuer: string;
let keyServer: Awaited<ReturnType<typeof listen>>;

const serveKeys = (request, response) => {
  const origin = `http://${request.headers.host}`;
  const metadata = (path) => ({ issuer: origin + path, jwks_uri: `${origin}/jwks` });
  const document = {
    '/jwks': jwks,
    '/.well-known/oauth-authorization-server': metadata(''),
    '/.well-known/oauth-authorization-server/impostor': metadata(''),
    '/realm/.well-known/openid-configuration': metadata('/realm/'),
    '/.well-known/openid-configuration/tenant': metadata('/tenant'),
  }[request.url];
  response.writeHead(document ? 200 : 404).end(document ? JSON.stringify(document) : 'Not found');
};
const claims = (more = {}) => ({
  iss: issuer,
  aud: audience,
  sub: 'ada',
  exp: now() + 60,
  ...more,
});
const sign = async (more = {}, header: any = {}, key = keys.new.privateKey) =>
  bearer(
    await new SignJWT(claims(more))
      .setProtectedHeader({ alg: 'ES256', kid: 'new', ...header })
      .sign(key),
  );

beforeAll(async () => {
  keys = {};
  for (const kid of ['old', 'new', 'foreign']) keys[kid] = await generateKeyPair('ES256');
  const published = ['old', 'new'].map(async (kid) => ({
    ...(await exportJWK(keys[kid].publicKey)),
    kid,
  }));
  jwks = { keys: await Promise.all(published) };
  keyServer = await listen(serveKeys);
  issuer = keyServer.origin;
});
afterAll(() => keyServer.close());

@Injectable()
class RestStrategy extends PassportStrategy(Strategy) {
  constructor() {
    super({ jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken(), secretOrKey: REST_SECRET });
  }
  validate({ sub }) {
    return { id: sub };
  }
}

@Injectable()
class JwtAuthGuard extends AuthGuard('jwt') {
  canActivate(context: ExecutionContext) {
    const request = context.switchToHttp().getRequest();
    const call = getMcpCall(request);
    if (!call) return super.canActivate(context);
    request.user = { id: call.authorization.subject };
    return true;
  }
}

@Controller()
class MeController {
  @Get('me')
  @McpTool({ name: 'me' })
  me(@Req() request) {
    return getMcpCall(request)?.authorization;
  }
  @Get('trusting')
  @UseGuards(JwtAuthGuard)
  @McpTool({ name: 'trusting' })
  trusting(@Req() request) {
    return request.user;
  }
  @Get('strict')
  @UseGuards(AuthGuard('jwt'))
  @McpTool({ name: 'strict' })
  strict() {}
}

const start = (options = {}, refine?, adapter?) =>
  startApp({
    adapter,
    imports: [PassportModule],
    providers: [RestStrategy],
    controllers: [MeController],
    mcp: { authorizer: McpAuthorizer.fromJwt({ issuer, audience, ...options }, refine) },
  });

describe('McpAuthorizer.fromJwt', () => {
  let server: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => void (server = await start()));
  const me = async (headers) => resultOf((await call(server.url, 'me', headers)).json.result);

  it.each<[string, () => any]>([
    ['no token', () => ({})],
    ['text that is no JWT', () => bearer('a.b.c')],
    [
      'another scheme',
      async () => ({ authorization: (await sign()).authorization.replace('Bearer', 'Basic') }),
    ],
    ["a stranger's signature", () => sign({}, {}, keys.foreign.privateKey)],
    [
      "a stranger's signature and no key id",
      () => sign({}, { kid: undefined }, keys.foreign.privateKey),
    ],
    ['an unknown key id', () => sign({}, { kid: 'foreign' }, keys.foreign.privateKey)],
    ['no signature', () => bearer(new UnsecuredJWT(claims()).encode())],
    [
      'the public keys as an HMAC secret',
      () => sign({}, { alg: 'HS256' }, new TextEncoder().encode(JSON.stringify(jwks))),
    ],
    ['another issuer', () => sign({ iss: `${issuer}/other` })],
    ['no issuer', () => sign({ iss: undefined })],
    ['another audience', () => sign({ aud: 'https://api.example.com' })],
    ['another audience and no key id', () => sign({ aud: 'other' }, { kid: undefined })],
    ['no audience', () => sign({ aud: undefined })],
    ['an expiry in the past', () => sign({ exp: now() - 1 })],
    ['the type of a logout token', () => sign({}, { typ: 'logout+jwt' })],
    ['the type of an event', () => sign({}, { typ: 'Application/SecEvent+JWT' })],
    ['no expiry', () => sign({ exp: undefined })],
    ['a start in the future', () => sign({ nbf: now() + 30 })],
    ['no subject', () => sign({ sub: undefined })],
    ['a blank subject', () => sign({ sub: ' ' })],
  ])('answers 401 to %s', async (_, headers) => {
    expect((await list(server.url, await headers())).status).toBe(401);
    expect(server.logs.error).toEqual([]);
  });

  it('gives the subject, the scopes and the claims', async () => {
    expect(
      await me(await sign({ scope: 'read write', org: 'acme', aud: ['x', audience] })),
    ).toMatchObject({
      subject: 'ada',
      scopes: ['read', 'write'],
      claims: { org: 'acme' },
    });
    expect(
      await me(await sign({ sub: undefined, client_id: 'robot', scp: ['read'] })),
    ).toMatchObject({
      subject: 'robot',
      scopes: ['read'],
    });
  });

  it('tries each key for a token that names none', async () => {
    expect((await me(await sign({}, { kid: undefined }))).subject).toBe('ada');
  });

  it.each(['JWT', 'at+jwt', 'application/AT+JWT'])('admits a token of the type %s', async (typ) => {
    expect((await me(await sign({}, { typ }))).subject).toBe('ada');
  });

  it.each(['/realm/', '/tenant'])('finds the keys of an OpenID issuer at %s', async (path) => {
    const iss = issuer + path;
    expect((await list((await start({ issuer: iss })).url, await sign({ iss }))).status).toBe(200);
  });

  it('takes `jwksUri` with an issuer that is no URL, and a clock tolerance', async () => {
    const { url } = await start({
      issuer: 'acme',
      jwksUri: `${issuer}/jwks`,
      clockToleranceMs: 30_000,
    });
    expect((await list(url, await sign({ iss: 'acme', exp: now() - 10 }))).status).toBe(200);
    expect((await list(url, await sign({ iss: 'acme', exp: now() - 40 }))).status).toBe(401);
  });

  it('lets a function narrow or refuse', async () => {
    const { url } = await start(
      {},
      async (decision) => decision.claims.org === 'acme' && { ...decision, tools: ['me'] },
    );
    expect(namesOf(await list(url, await sign({ org: 'acme' })))).toEqual(['me']);
    expect((await list(url, await sign())).status).toBe(401);
  });

  it.each([
    ['discovered', () => ({})],
    ['given', (origin) => ({ jwksUri: `${origin}/jwks` })],
  ])('answers 503 until the %s key server is up, then keeps its keys', async (_, options) => {
    const port = await freePort();
    const iss = `http://127.0.0.1:${port}`;
    const { url, logs } = await start({ issuer: iss, ...options(iss) });
    const token = await sign({ iss });
    const down = await list(url, token);
    expect([down.status, down.headers['www-authenticate']]).toEqual([503, undefined]);
    expect(logs.error.join()).toContain(`The keys of ${iss} could not be read`);
    expect(logs.error.join()).not.toContain(token.authorization.slice(-20));
    expect((await list(url)).status).toBe(401);

    const revived = await listen(serveKeys, port);
    const { status } = await list(url, token);
    await revived.close();
    expect(status).toBe(200);
    expect((await list(url, token)).status).toBe(200);
  });

  it('answers 503 when the keys are missing, or the metadata is for another issuer', async () => {
    for (const options of [{ jwksUri: `${issuer}/missing` }, { issuer: `${issuer}/impostor` }]) {
      expect((await list((await start(options)).url, await sign())).status).toBe(503);
    }
  });

  it.each<[any, string]>([
    [{ audience }, '`issuer`'],
    [{ issuer: 'https://login.example.com' }, '`audience`'],
    [{ issuer: 'https://login.example.com', audience: [] }, '`audience`'],
    [{ issuer: 'https://login.example.com', audience, secret: 'x' }, '`secret`'],
    [undefined, '`issuer`'],
  ])('refuses the options %j', (options, name) => {
    expect(() => McpAuthorizer.fromJwt(options)).toThrow(name);
  });

  it('takes a clock tolerance of 0', async () => {
    const { url } = await start({ clockToleranceMs: 0 });
    expect((await list(url, await sign({ exp: now() - 1 }))).status).toBe(401);
  });
});

describe.each(adapters)('a guard that trusts getMcpCall, on $name', (adapter) => {
  it('admits the MCP token through the endpoint alone', async () => {
    const { url, origin } = await start({}, undefined, adapter);
    const token = await sign();
    const restToken = await sign(
      { sub: 'bob' },
      { alg: 'HS256' },
      new TextEncoder().encode(REST_SECRET),
    );

    expect(errorOf((await call(url, 'strict', token)).json.result).status).toBe(401);
    expect(resultOf((await call(url, 'trusting', token)).json.result)).toEqual({ id: 'ada' });
    expect(
      (await send(`${origin}/trusting`, { headers: { ...token, 'mcp-name': 'trusting' } })).status,
    ).toBe(401);
    expect((await send(`${origin}/trusting`, { headers: restToken })).json).toEqual({ id: 'bob' });
    expect((await call(url, 'trusting', restToken)).status).toBe(401);
  });
});
