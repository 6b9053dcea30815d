import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { Body, ConflictException, Controller, Get, Param, Post } from '@nestjs/common';
import { McpCtx, McpResult, McpTool, type McpContext } from 'nestjs-mcp-controllers';
import { z } from 'zod';

const named = z.object({ name: z.string() });

@Controller('tasks')
export class TasksController {
  private readonly greetings = new Map<string, string>();

  @McpTool({ description: 'Answers at once.', input: named })
  greet(@Body() { name }: { name: string }) {
    return McpResult.content(`Hello, ${name}!`);
  }

  @Post('compute')
  @McpTool({
    name: 'slow_compute',
    description: 'Takes its time.',
    body: z.object({ seconds: z.number(), label: z.string().optional() }),
    task: true,
  })
  async slowCompute(@Body() { seconds }: { seconds: number }, @McpCtx() { signal }: McpContext) {
    return sleep(seconds * 1000, { seconds }, { signal }).catch(() => 'Cancelled.');
  }

  @Post('failures')
  @McpTool({ name: 'failing_job', description: 'Fails as a tool.', task: 'required' })
  failingJob() {
    throw new ConflictException('This job always fails.');
  }

  @McpTool({ description: 'Fails with an error of the protocol.', task: true })
  protocolErrorJob(@McpCtx() { sdk }: McpContext) {
    throw new ProtocolError(ProtocolErrorCode.InternalError, `Request ${sdk.mcpReq.id} failed.`);
  }

  @McpTool({ description: 'Asks once.', input: z.object({ filename: z.string() }), task: true })
  async confirmDelete(@Body() { filename }: { filename: string }, @McpCtx() { ask }: McpContext) {
    return (await ask({ message: `Delete ${filename}?` })).action;
  }

  @McpTool({ description: 'Asks two questions at once.', task: true })
  multiInput(@McpCtx() { ask }: McpContext) {
    return Promise.all(
      ['First', 'Last'].map((part) => ask({ message: `${part} name?`, form: named })),
    );
  }

  // A route that starts a job is an ordinary call until it answers, so it asks before the task exists.
  @Post('greetings')
  @McpTool({
    name: 'test_tool_with_task',
    description: 'Asks, then starts a job.',
    task: {
      status: 'get_greeting',
      arguments: ({ id }: { id: string }) => ({ id }),
      state: ({ greeting }: { greeting?: string }) => (greeting ? 'completed' : 'working'),
    },
  })
  async testToolWithTask(@McpCtx() { ask }: McpContext) {
    const { content } = await ask({ message: 'Your name?', form: named });
    const id = randomUUID();
    setTimeout(() => this.greetings.set(id, `Hello, ${content?.name}!`), 100);
    return { id };
  }

  @Get('greetings/:id')
  @McpTool({ name: 'get_greeting', description: 'Tells how that job is doing.' })
  getGreeting(@Param('id') id: string) {
    return { greeting: this.greetings.get(id) };
  }
}
