import { setFlagsFromString } from 'node:v8';
import { defineTool, McpResult } from 'nestjs-mcp-controllers';
import { eras, resultOf, startApp } from '../support/app.js';

// V8 does this by itself once a large app has compiled many patterns. A pattern that repeats then
// takes stack for each character, and throws on a text of several megabytes.
beforeAll(() => setFlagsFromString('--no-regexp-optimization'));
afterAll(() => setFlagsFromString('--regexp-optimization'));

const BYTES = 9 * 2 ** 20;

it.each(eras)('sends results of megabytes in the %s era', async (era) => {
  const base64 = Buffer.alloc(BYTES, 7).toString('base64');
  const tools = [
    defineTool({ name: 'text', execute: () => 'x'.repeat(2 * BYTES) }),
    defineTool({ name: 'image', execute: () => McpResult.image(base64, 'image/png') }),
  ];
  const { connect } = await startApp({ mcp: { tools, limits: { maxResultBytes: 3 * BYTES } } });
  const client = await connect({ era });
  // A key that the direct path does not know leaves the call to the SDK.
  const call = (name: string): Promise<any> => client.callTool({ name, _meta: { trace: 1 } });
  expect(resultOf(await call('text')).length).toBe(2 * BYTES);
  expect((await call('image')).content[0].data?.length).toBe(base64.length);
});
