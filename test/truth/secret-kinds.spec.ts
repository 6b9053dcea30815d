import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { BadGatewayException, Controller, Get, Res } from '@nestjs/common';
import { McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { errorOf, resultOf, startApp, textOf } from '../support/app.js';

const SECRET = 'Zq7xK2mPw9Lr4Tn8Vb3Yc6Hd1Fg5Js0A';
const JWT = `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.${SECRET}`;

const folder = z.object({
  name: z.string(),
  note: z.string(),
  apiKey: z.uuid(),
  source: z.url(),
  get children() {
    return z.array(folder);
  },
});

let answer: unknown;

@Controller()
class AnswersController {
  @Get('read') @McpTool({ name: 'read' }) read() {
    return answer;
  }

  @Get('tree') @McpTool({ name: 'tree', output: folder, hide: ['note'] }) tree() {
    return answer;
  }

  @Get('packed') @McpTool({ name: 'packed', hide: ['note'] }) packed(@Res() response: any) {
    const [encoding, body] = answer as [string, Buffer];
    response.set({ 'content-type': 'application/json', 'content-encoding': encoding }).end(body);
  }

  @Get('fail') @McpTool({ name: 'fail' }) fail() {
    throw new BadGatewayException({ message: 'Upstream failed', upstream: answer });
  }
}

let run: (name: string, value: unknown) => Promise<any>;
beforeAll(async () => {
  const client = await (await startApp({ controllers: [AnswersController] })).connect();
  await client.listTools();
  run = (name, value) => ((answer = value), client.callTool({ name }));
});

it.each<[object, string?]>([
  [{ auth: { user: 'mailer', pass: 'correct horse' } }, 'correct horse'],
  [{ tokens: { access: SECRET, refresh: SECRET } }],
  [{ credentials: { key: SECRET } }],
  [{ webhooksecret: SECRET, secretaccesskey: SECRET, SMTPPASS: SECRET }],
  [{ privateKeyPem: SECRET, secret_key_base: SECRET, password_enc: SECRET }],
  [{ appKey: SECRET, serviceRoleKey: SECRET }],
  [{ otp: '493817', verificationCode: '493817' }, '493817'],
  [{ seedPhrase: 'apple river stone' }, 'river'],
  [{ stripe: `sk_live_${SECRET}` }],
  [{ openaiKey: `sk-proj-${SECRET}` }],
  [{ github: `ghp_${SECRET}` }],
  [{ session: JWT }],
  [{ hash: `$2b$10$${SECRET}${SECRET.slice(11)}` }],
  [{ tls: { key: `-----BEGIN RSA PRIVATE KEY-----\n${SECRET}\n-----END RSA PRIVATE KEY-----` } }],
  [{ notify: `https://hooks.slack.com/services/T01/B01/${SECRET}` }],
  [{ endpoint: `https://maps.example/geo?q=Oslo&api_key=${SECRET}` }],
  [{ uri: `otpauth://totp/App:ada?secret=${SECRET}` }],
  [{ url: `jdbc:postgresql://app:${SECRET}@db/main` }],
  [{ db: `Server=db;User Id=sa;Password=${SECRET};` }],
  [{ Env: ['PORT=80', `DB_PASSWORD=${SECRET}`] }],
  [{ env: `# Production\nPORT=80\nDATABASE_URL="postgres://app:${SECRET}@db"\n` }],
  [{ name: 'STRIPE', value: SECRET, isSecret: true }],
  [{ type: 'password', value: SECRET }],
  [{ id: 'smtp.password', value: SECRET }],
  [{ config: `\n{ "password": "${SECRET}" }` }],
  [{ STRIPE_SECRET_KEY_LIVE: SECRET, passwordConfirm: SECRET, privKeyHex: SECRET }],
  [{ session_key: SECRET, encodingAESKey: SECRET, streamKey: SECRET, SecretString: SECRET }],
  [{ Passwort: SECRET, motDePasse: SECRET, senha: SECRET, contraseña: SECRET }],
  [{ a: `npm_${SECRET}`, b: `hf_${SECRET}`, c: `shpat_${SECRET}`, d: `ya29.${SECRET}` }],
  [{ auth: `Bearer ${SECRET}`, headers: [`Authorization: Basic ${SECRET}`] }],
  [{ headers: [['X-Api-Key', SECRET]] }],
  [{ passwordHash: Buffer.of(201, 202), salt: Buffer.of(201, 202) }, '201,202'],
  [{ failedReason: `GET https://maps.example/geo?key=${SECRET} gave 403` }],
])('redacts %j, in a result and in an error', async (value, secret = SECRET) => {
  const result = await run('read', value);
  expect(result.structuredContent.notice).toContain('Secrets are shown as');
  expect(JSON.stringify([result, await run('fail', value)])).not.toContain(secret);
});

it.each([
  { key: 'require_password', value: 'true' },
  { mustChangePassword: 'Y', isSecret: 'false' },
  { forgotPassword: 'Forgot your password?', resetPassword: 'Reset it' },
  { name: 'Your new password', content: '<p>Choose one here.</p>' },
  { name: 'Rotate secrets', interval: 'daily' },
  { label: 'Top Secret', value: 'top_secret' },
  { boardingPass: 'BP20931', salt: '1200mg', designToken: 'color-primary-500' },
  { link: 'http://localhost:3000?email=ada@example.com', bond: 'Bearer securities' },
  { sessionKey: 'morning', thumbnail: { type: 'Buffer', data: [1] }, secretTest: '' },
  { test: 'login', pass: 'partly' },
  { pagination: { token: SECRET }, afterToken: SECRET, nextCursor: JWT },
  { concurrencyToken: 'AAAAB9E1', idempotencyToken: SECRET },
  { apiKeys: [{ id: 'k1a2b3', createdBy: 'user123', lastUsed: '2026-01-01T00:00:00Z' }] },
  { download: `https://files.example/a.pdf?alt=media&token=${SECRET}&X-Amz-Signature=${SECRET}` },
  { body: 'Set DB_PASSWORD=example, or use postgres://user:pass@localhost.' },
  { slug: 'sk-hynix-reports-record-earnings-2026', publishable: `pk_live_${SECRET}` },
])('leaves %j as it is', async (value) => {
  expect((await run('read', value)).structuredContent).toEqual({ result: value });
});

it.each([
  JWT,
  `PORT=80\nDB_PASSWORD=${JWT}\n`,
  `{"id":1,"apiKey":"${JWT}"}\r\n\n{"id":2,"apiKey":"${JWT}"}\n`,
])('redacts only the secret in the text %j', async (text) => {
  expect(textOf(await run('read', text))).toBe(text.replaceAll(JWT, '[REDACTED]'));
});

it.each([
  `Failed: url=https://maps.example/geo?api_key=${SECRET}`,
  `{ data: '{"client_secret":"${SECRET}"}' }`,
  `GET /geo HTTP/1.1\r\nX-Api-Key: ${SECRET}\r\nHost: maps.example`,
  `Login(user="ada", password="${SECRET}")`,
  `<wsse:Password>${SECRET}</wsse:Password>`,
])('redacts only the secret in the error %j', async (text) => {
  expect(errorOf(await run('fail', text)).details.upstream).toBe(
    text.replace(SECRET, '[REDACTED]'),
  );
});

it.each([
  'Upgrade your Basic subscription.',
  'This route needs Bearer authentication.',
  'password: required',
  'No issue at /issues?key=PROJ-123',
])('leaves the error %j as it is', async (text) => {
  expect(errorOf(await run('fail', text)).details.upstream).toBe(text);
});

it("leaves an error's lists of field names and message codes as they are", async () => {
  const lists = {
    missing: ['email', 'password', 'dateOfBirth'],
    codes: ['validation.weakPassword', 'validation.emailTaken'],
  };
  expect(errorOf(await run('fail', lists)).details.upstream).toEqual(lists);
});

it.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])(
  'masks a body that the route sends as %s, and holds it to the size limit',
  async (encoding, pack) => {
    const send = (value: object) => run('packed', [encoding, pack(JSON.stringify(value))]);
    expect(resultOf(await send({ apiKey: SECRET, note: 'n' }))).toEqual({ apiKey: '[REDACTED]' });
    expect(errorOf(await send(['x'.repeat(2 ** 20)])).code).toBe('result_too_large');
    expect(errorOf(await run('packed', [encoding, Buffer.from('{}')])).code).toBe(
      'incomplete_response',
    );
  },
);

it('fits a recursive output schema, and one with a URL, after masking', async () => {
  const leaf = {
    name: 'a',
    note: 'n',
    apiKey: '123e4567-e89b-42d3-a456-426614174000',
    source: 'postgres://app:pw@db/main',
    children: [],
  };
  const masked = { name: 'a', apiKey: '[REDACTED]', source: '[REDACTED]', children: [] };
  expect(resultOf(await run('tree', { ...leaf, children: [leaf] }))).toEqual({
    ...masked,
    children: [masked],
  });
});
