import { Module } from '@nestjs/common';
import { McpModule } from 'nestjs-mcp-controllers';
import { UsersController as BillingController } from '@app/billing';
import { mcpTools } from './mcp.tools';
import { mcpTypes } from './mcp.types';
import { UsersController } from './users.controller';

@Module({
  imports: [McpModule.forRoot({ allowUnauthenticated: true, tools: mcpTools, types: mcpTypes })],
  controllers: [UsersController, BillingController],
})
export class AppModule {}
