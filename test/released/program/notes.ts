// The routes and handlers of a small notes app.
import { once } from 'node:events';
import {
  BadRequestException,
  Body,
  Controller,
  Delete,
  Get,
  Headers,
  Injectable,
  Param,
  ParseIntPipe,
  Patch,
  Post,
  Query,
  Req,
  SetMetadata,
  UnauthorizedException,
  UseGuards,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { IsOptional, IsString, MinLength } from 'class-validator';
import {
  getMcpCall,
  McpCtx,
  McpPrompt,
  McpResource,
  McpTool,
  type McpCall,
  type McpContext,
  type McpLookupContext,
  type McpPromptContent,
  type McpPromptOptions,
  type McpRequest,
  type McpResourceContent,
  type McpResourceOptions,
  type McpToolOptions,
} from 'nestjs-mcp-controllers';
import { z } from 'zod';

export const Audience = Reflector.createDecorator<string>({ key: 'audience' });

/** The token is the user's name. */
@Injectable()
export class UserGuard implements CanActivate {
  canActivate(context: ExecutionContext) {
    const request = context.switchToHttp().getRequest();
    const id = /^Bearer (ada|bob)$/.exec(request.headers.authorization ?? '')?.[1];
    if (!id) throw new UnauthorizedException();
    request.user = { id, team: 'core' };
    return true;
  }
}

@Injectable()
export class Notes {
  readonly ids = ['1', '2'];
  removed: number[] = [];
  reads = 0;
}

class UpdateNoteDto {
  @IsString() @MinLength(2) title!: string;
  @IsOptional() @IsString() text?: string;
  @IsOptional() @IsString() role?: string;
  @IsOptional() @IsString() owner?: string;
  @IsOptional() @IsString() source?: string;
}

class TitleDto {
  @IsString() title!: string;
}

const FIND: McpToolOptions = {
  name: 'find_note',
  title: 'Find a note',
  description: 'Gives one note.',
  tags: ['notes'],
  meta: { 'example.com/cost': 1 },
  server: ['default', 'second'],
  openWorldHint: false,
  output: z.object({ id: z.number(), title: z.string() }),
};

const NOTE: McpResourceOptions = {
  name: 'note',
  title: 'A note',
  description: 'One note.',
  uriTemplate: 'notes://note/{id}{?lang}',
  mimeType: 'application/json',
  list: async ({ resolve, authorization }: McpLookupContext) =>
    (await resolve(Notes)).ids.map((id) => ({
      uri: `notes://note/${id}`,
      name: id,
      title: `Note ${id}`,
      description: `Of ${authorization.subject}`,
      mimeType: 'application/json',
    })),
  complete: {
    lang: ['en', 'fr'],
    id: (typed, context) => [`${typed}:${context.arguments.lang}:${context.request.method}`],
  },
};

const REVIEW: McpPromptOptions = {
  name: 'review',
  title: 'Review',
  description: 'Review a note.',
  input: z.object({ tone: z.string() }),
  complete: { tone: ['kind', 'blunt'] },
};

const filter = z.object({ ids: z.array(z.number()) });

@Controller('notes')
@UseGuards(UserGuard)
export class NotesController {
  constructor(private readonly notes: Notes) {}

  @Get()
  @McpTool()
  list() {
    return [{ id: 1, read: ++this.notes.reads }];
  }

  @Get('readme')
  @McpResource({ name: 'readme', uri: 'notes://readme', mimeType: 'text/markdown' })
  readme() {
    return '# Notes';
  }

  @Get('search')
  search(@Req() request: McpRequest) {
    return { url: decodeURIComponent(request.url) };
  }

  @Get('request')
  @McpTool({ name: 'show_request', headers: ['X-Version'] })
  request(
    @Req() request: McpRequest,
    @Headers() headers: Record<string, string>,
    @McpCtx() context?: McpContext,
  ) {
    const call: McpCall | undefined = getMcpCall(request);
    return {
      call: call && {
        name: call.name,
        subject: call.authorization.subject,
        aborted: call.signal.aborted,
      },
      context: context && {
        ...context.authorization,
        transport: context.transport,
        user: context.request.user,
        method: context.sdk.mcpReq.method,
      },
      headers: {
        version: headers['x-version'],
        internal: headers['x-internal'],
        trace: headers['x-trace'],
      },
    };
  }

  @Get('slow')
  @McpTool({ name: 'slow', timeoutMs: 20 })
  async slow(@McpCtx() context: McpContext) {
    await once(context.signal, 'abort');
  }

  @Get('refused')
  @McpTool({ name: 'refused' })
  refused() {
    throw new BadRequestException({ message: 'No.', token: 'hunter2' });
  }

  @Get('broken')
  @McpTool({ name: 'broken' })
  broken() {
    throw new Error('The database is down.');
  }

  @Get(':id')
  @McpTool(FIND)
  find(@Param('id', ParseIntPipe) id: number) {
    return { id, title: 'First' };
  }

  @Patch(':id')
  @McpTool({
    name: 'update_note',
    omit: ['role'],
    fixed: { owner: ({ subject }) => subject, source: 'agent' },
    nullable: ['text'],
    destructiveHint: false,
    idempotentHint: true,
  })
  update(@Param('id', ParseIntPipe) id: number, @Body() changes: UpdateNoteDto) {
    return { id, ...changes };
  }

  @Post(':id/copies')
  @McpTool({
    name: 'copy_note',
    arguments: 'nested',
    params: z.object({ id: z.number() }),
    query: filter,
    body: [TitleDto],
  })
  copy(@Param() params: object, @Query() query: object, @Body() body: object) {
    return { params, query, body };
  }

  @Delete(':id')
  @Audience('owners')
  @SetMetadata('roles', ['admin'])
  @McpTool({
    name: 'remove_note',
    scopes: ['notes:write'],
    confirm: ({ id }) => `Remove note ${Number(id)}?`,
  })
  remove(@Param('id', ParseIntPipe) id: number) {
    this.notes.removed.push(id);
    return { removed: id };
  }

  @McpResource(NOTE)
  note(@Param('id') id: string, @Param('lang') lang?: string): McpResourceContent {
    return this.notes.ids.includes(id) ? { json: { id, lang } } : null;
  }

  @McpPrompt(REVIEW)
  review(@Body() { tone }: { tone: string }): McpPromptContent {
    return [`Be ${tone}.`, { role: 'assistant', content: 'I will.' }];
  }
}
