import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { test } from 'node:test';
import { Injectable } from '@nestjs/common';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import {
  defineTool,
  McpAuthorizer,
  type McpAuthorization,
  type McpAuthorizationContext,
  type McpDecision,
  type McpJwtOptions,
} from 'nestjs-mcp-controllers';
import { Notes } from './notes.js';
import { namesOf, resultOf, rpc, start } from './support.js';

const tools = [
  defineTool({
    name: 'whoami',
    execute: (_, { authorization }): McpAuthorization => authorization,
  }),
];

test("an authorizer of the app's own decides what a caller sees", async (t) => {
  const seen: McpAuthorizationContext[] = [];
  @Injectable()
  class KeyAuthorizer extends McpAuthorizer {
    constructor(private readonly notes: Notes) {
      super();
    }
    authorize(context: McpAuthorizationContext): McpDecision {
      seen.push(context);
      if (!context.request.headers.authorization) return false;
      return {
        subject: 'key',
        scopes: ['a'],
        claims: { notes: this.notes.ids.length },
        tools: ['whoami'],
        resources: ['readme'],
        prompts: [],
      };
    }
  }
  const { post, call } = await start(t, { tools, authorizer: KeyAuthorizer });
  assert.deepEqual(resultOf(await call('whoami')), {
    subject: 'key',
    scopes: ['a'],
    claims: { notes: 2 },
  });
  await post(rpc('resources/read', { uri: 'notes://readme' }));
  assert.ok((await post(rpc('prompts/get', { name: 'standup' }))).json.error);
  assert.deepEqual(
    seen.map(({ tool, resource, prompt }) => tool ?? resource ?? prompt),
    ['whoami', 'notes://readme', 'standup'],
  );
  const { server, transport, request, ...catalog } = seen[0]!;
  assert.deepEqual(
    [server, transport, request.url, request.ip],
    [{ name: 'nest-api', version: '1.0.0', path: '/mcp' }, 'http', '/mcp', '127.0.0.1'],
  );
  assert.deepEqual(
    [catalog.tools.length, namesOf(catalog.resources), namesOf(catalog.prompts)],
    [10, ['files', 'note', 'readme'], ['review', 'standup']],
  );

  for (const [kind, names] of Object.entries({
    tools: ['whoami'],
    resources: ['readme'],
    prompts: [],
  })) {
    assert.deepEqual(namesOf((await post(rpc(`${kind}/list`))).json.result[kind]), names);
  }
  assert.equal((await post(rpc('ping'), {})).status, 401);
});

test('fromJwt() admits the tokens of its issuer', async (t) => {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const keyServer = createServer((_, response) => response.end(keys)).listen(0, '127.0.0.1');
  t.after(() => void keyServer.close());
  await once(keyServer, 'listening');

  const issuer = `http://127.0.0.1:${(keyServer.address() as AddressInfo).port}`;
  const options: McpJwtOptions = {
    issuer,
    audience: ['notes'],
    jwksUri: `${issuer}/keys`,
    clockToleranceMs: 600_000,
  };
  const authorizer = McpAuthorizer.fromJwt(options, (decision) => ({
    ...decision,
    claims: { org: decision.claims.org },
  }));
  const { post, call } = await start(t, { tools, authorizer });
  async function bearer(aud: string, expiredSeconds: number) {
    const exp = Math.floor(Date.now() / 1000) - expiredSeconds;
    const token = new SignJWT({ iss: issuer, sub: 'ada', aud, exp, scope: 'a b', org: 'acme' });
    return {
      authorization: `Bearer ${await token.setProtectedHeader({ alg: 'ES256' }).sign(privateKey)}`,
    };
  }
  assert.deepEqual(resultOf(await call('whoami', {}, await bearer('notes', 60))), {
    subject: 'ada',
    scopes: ['a', 'b'],
    claims: { org: 'acme' },
  });
  assert.equal((await post(rpc('ping'), await bearer('notes', 1200))).status, 401);
  assert.equal((await post(rpc('ping'), await bearer('other', 0))).status, 401);
});
