// Becomes app.spec.ts in the installed app. Under that name the project's own jest would run it.
import { Test } from '@nestjs/testing';
import { createMcpTestClient } from 'nestjs-mcp-controllers/testing';
import { AppModule } from './app.module.js';

it('serves a tool call and a script', async () => {
  const module = await Test.createTestingModule({ imports: [AppModule] }).compile();
  const app = await module.createNestApplication().init();
  try {
    const client = createMcpTestClient(app, { headers: { authorization: 'Bearer key' } });
    const { structuredContent } = await client.callTool('greet', { name: 'Ada' });
    expect(structuredContent).toEqual({ result: { greeting: 'Hello, Ada' } });
    const script = await client.callTool('run_script', { script: 'return sum([0.1, 0.2])' });
    expect(script.structuredContent).toEqual({ result: 0.3 });
  } finally {
    await app.close();
  }
}, 60_000);
