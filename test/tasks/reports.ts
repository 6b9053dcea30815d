import { ProtocolError } from '@modelcontextprotocol/server';
import {
  Body,
  ConflictException,
  Controller,
  Post,
  UseGuards,
  ValidationPipe,
} from '@nestjs/common';
import { IsString } from 'class-validator';
import { McpCtx, McpTool, type McpContext } from 'nestjs-mcp-controllers';
import { z } from 'zod';

export interface Run {
  context: McpContext;
  finish: (value: unknown) => void;
  fail(error: unknown): void;
}

/** The handlers that have been entered, by the report's name. The test ends each. */
export const runs = new Map<string, Run>();
afterEach(() => {
  for (const run of runs.values()) run.finish(null);
  runs.clear();
});

class ReportDto {
  @IsString() name: string;
}

const hold = (name: string, context: McpContext) =>
  new Promise((finish, fail) => runs.set(name, { context, finish, fail }));
const notBanned = {
  canActivate: (host: any) => host.switchToHttp().getRequest().headers['x-user'] !== 'banned',
};

@Controller('reports')
@UseGuards(notBanned)
export class ReportsController {
  @Post()
  @McpTool({ name: 'build', task: true, scopes: ['reports'] })
  build(@Body(new ValidationPipe()) { name }: ReportDto, @McpCtx() context: McpContext) {
    return hold(name, context);
  }

  @Post('quick')
  @McpTool({ name: 'quick', task: true })
  quick() {
    return { done: true };
  }

  @Post('required')
  @McpTool({ name: 'required', task: 'required' })
  required() {
    runs.set('required', { finish() {} } as never);
    throw new ConflictException('Already built.');
  }

  @Post('purge')
  @McpTool({ name: 'purge', task: true, confirm: true })
  purge(@McpCtx() context: McpContext) {
    return hold('purge', context);
  }

  @Post('slow')
  @McpTool({ name: 'slow', task: true, timeoutMs: 300 })
  slow(@McpCtx() context: McpContext) {
    return hold('slow', context);
  }

  @McpTool({ name: 'interview', task: true })
  async interview(@McpCtx() context: McpContext) {
    if (runs.has('interview')) throw new Error('It ran twice.');
    runs.set('interview', { context, finish() {} } as never);
    const [size, sure] = await Promise.all([
      context.ask({ key: 'size', message: 'Size?', form: z.object({ pages: z.number().max(9) }) }),
      context.ask({ key: 'sure', message: 'Sure?' }),
    ]);
    return [size.content?.pages, sure.action];
  }

  @McpTool({ name: 'protocol_error', task: true })
  protocolError(@McpCtx() context: McpContext) {
    throw new ProtocolError(-32005, `No ${typeof context.sdk}.`);
  }
}

/** `x-user` is the subject, `x-scopes` its scopes, and `x-tools` what it may see. */
export const authorizer = {
  named: [] as unknown[],
  authorize({ request: { headers }, tool }: any) {
    this.named.push(tool);
    return {
      subject: headers['x-user'] ?? 'ada',
      scopes: (headers['x-scopes'] ?? 'reports').split(','),
      ...(headers['x-tools'] && { tools: headers['x-tools'].split(',') }),
    };
  },
};
