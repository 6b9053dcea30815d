// The server under test: an app that uses only the public API. It sends its URL to the parent.
import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { McpModule } from 'nestjs-mcp-controllers';
import { PromptsController } from './prompts.controller.js';
import { QuestionsController } from './questions.controller.js';
import { ResourcesController } from './resources.controller.js';
import { SchemaController } from './schema.controller.js';
import { SdkController } from './sdk.controller.js';
import { TasksController } from './tasks.controller.js';
import { ToolsController } from './tools.controller.js';

@Module({
  imports: [
    McpModule.forRoot({
      allowUnauthenticated: true,
      skills: ['test/conformance/skills'],
      sessions: process.argv.includes('--sessions'),
    }),
  ],
  controllers: [
    ToolsController,
    QuestionsController,
    SdkController,
    ResourcesController,
    PromptsController,
    SchemaController,
    TasksController,
  ],
})
class AppModule {}

async function main() {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  await app.listen(0, '127.0.0.1');
  process.once('disconnect', () => process.exit());
  process.send?.(`${await app.getUrl()}/mcp`);
}

void main();
