// The app that data/mcp.snapshot.json describes. It has two servers.
import { Injectable, Module, ValidationPipe } from '@nestjs/common';
import { APP_PIPE, NestFactory } from '@nestjs/core';
import {
  definePrompt,
  defineResource,
  defineTool,
  McpAuthorizer,
  McpModule,
  McpResult,
  routeTool,
  type McpDefinition,
  type McpModuleAsyncOptions,
  type McpServerOptions,
} from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { Notes, NotesController, UserGuard } from './notes.js';

@Module({ providers: [Notes], exports: [Notes] })
export class NotesModule {}

@Injectable()
class Config {
  readonly path = '/second';
}
@Module({ providers: [Config], exports: [Config] })
class ConfigModule {}

const query = z.object({ ids: z.array(z.number()) });
const PNG = new Uint8Array([1, 2, 3]);

const tools: McpDefinition<'tool'>[] = [
  routeTool(NotesController, 'search', { name: 'search_notes', query, queryStyle: 'comma' }),
  defineTool({
    name: 'count',
    input: z.object({ plus: z.number().default(0) }),
    output: z.object({ count: z.number() }),
    inject: [Notes],
    readOnlyHint: true,
    async execute({ plus }, { progress }, notes) {
      await progress(1, 2, 'Half');
      return { count: notes.ids.length + plus };
    },
  }),
  defineTool({
    name: 'rename',
    async execute(_, { ask }) {
      const answer = await ask({
        message: 'Which title?',
        key: 'title',
        form: z.object({ title: z.string() }),
      });
      return answer.action === 'accept' ? answer.content.title.toUpperCase() : answer.action;
    },
  }),
  defineTool({
    name: 'show',
    readOnlyHint: true,
    input: z.object({ kind: z.enum(['media', 'structured', 'failure']) }),
    inputJsonSchema: () => ({ type: 'object', properties: { kind: { type: 'string' } } }),
    execute: ({ kind }) =>
      ({
        media: McpResult.content(
          'Look',
          McpResult.image(PNG, 'image/png'),
          McpResult.audio(PNG.buffer, 'audio/wav'),
        ),
        structured: McpResult.structured({ a: 1 }, { type: 'text', text: 'One' }),
        failure: McpResult.failure('Sold out.', { left: 0 }),
      })[kind],
  }),
];

export const DEFINITIONS: McpServerOptions = {
  tools,
  resources: [
    defineResource({
      name: 'files',
      uriTemplate: 'files://{name}',
      inject: [Notes],
      read: ({ name }, { authorization }, notes) => [
        { text: `${String(name)} ${authorization.subject} ${notes.ids.length}` },
        { blob: PNG, uri: 'files://cover', mimeType: 'image/png' },
      ],
    }),
  ],
  prompts: [
    definePrompt({
      name: 'standup',
      input: z.object({ team: z.string().default('mine') }),
      inject: [Notes],
      render: ({ team }, _, notes) => `Sum up ${notes.ids.length} notes of ${team}.`,
    }),
  ],
};

export const authorizer = McpAuthorizer.fromGuards(UserGuard, (decision) => ({
  ...decision,
  scopes: decision.subject === 'ada' ? ['notes:write'] : [],
}));

export const NOTES = {
  controllers: [NotesController],
  providers: [{ provide: APP_PIPE, useValue: new ValidationPipe() }],
};

const second: McpModuleAsyncOptions = {
  id: 'second',
  imports: [ConfigModule],
  authorizer: McpAuthorizer.fromGuards(new UserGuard()),
  inject: [Config],
  useFactory: async ({ path }: Config) => ({ path }),
};

export const SECOND = McpModule.forRootAsync(second);

@Module({
  ...NOTES,
  imports: [
    NotesModule,
    McpModule.forRoot({ ...DEFINITIONS, imports: [NotesModule], authorizer, sessions: true }),
    SECOND,
  ],
})
export class AppModule {}

export const createApp = () =>
  NestFactory.create(AppModule, {
    logger: false,
    abortOnError: false,
    forceCloseConnections: true,
  });
