import type { McpClient } from 'nestjs-mcp-controllers/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { failureOf } from './support.js';

export const eras = [
  { era: 'modern', sdkOptions: {} },
  { era: 'legacy', sdkOptions: { versionNegotiation: { mode: 'legacy' } } },
] as const;

/** Uses all of fixtures/notes.module.ts, as the user ann. */
export async function expectNotesToWork(client: McpClient, era: string) {
  const status = async () => ((await client.callTool('status')).structuredContent as any).result;
  await client.ping();
  expect((await client.sdk()).getProtocolEra()).toBe(era);

  expect((await client.listTools()).map(({ name }) => name).sort()).toEqual([
    'missing',
    'status',
    'wait',
  ]);
  expect(await status()).toEqual({ user: 'ann', cancelled: 0 });
  expect(await client.callTool('missing')).toMatchObject({ isError: true });
  expect(await failureOf(client.callTool('unknown'))).toMatchObject({
    reason: 'failed',
    code: -32602,
  });

  expect(await client.listResourceTemplates()).toMatchObject([{ uriTemplate: 'notes://{id}' }]);
  expect((await client.readResource('notes://7')).contents).toMatchObject([{ text: 'Note 7' }]);
  expect(await client.listPrompts()).toMatchObject([{ name: 'draft' }]);
  const { messages } = await client.getPrompt('draft', { topic: 'tea' });
  expect(messages).toMatchObject([{ content: { text: 'Write about tea.' } }]);

  const abort = new AbortController();
  const options = {
    signal: abort.signal,
    onProgress: (progress: unknown) => abort.abort(progress),
  };
  expect(await failureOf(client.callTool('wait', {}, options))).toEqual({ progress: 1, total: 2 });
  for (let tries = 0; tries < 1000 && !(await status()).cancelled; tries++) await sleep(20);
  expect((await status()).cancelled).toBe(1);
}
