import { fileURLToPath } from 'node:url';
import { Module, type MiddlewareConsumer, type NestModule } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { McpModule } from 'nestjs-mcp-controllers';
import { AttachmentsController } from './attachments/attachments.controller.js';
import { AttachmentsService } from './attachments/attachments.service.js';
import { AuthModule } from './auth/auth.module.js';
import { JwtAuthGuard } from './auth/jwt-auth.guard.js';
import { RolesGuard } from './auth/roles.guard.js';
import { TrackerLogin } from './auth/tracker.login.js';
import { BoardController } from './board/board.controller.js';
import { BoardService } from './board/board.service.js';
import { DatabaseModule } from './database/database.module.js';
import { HealthController } from './health.controller.js';
import { IssuesController } from './issues/issues.controller.js';
import { IssuesService } from './issues/issues.service.js';
import { ProjectsController } from './projects/projects.controller.js';
import { ProjectsService } from './projects/projects.service.js';
import { AssistantController } from './assistant/assistant.controller.js';
import { CurrentTenant } from './tenancy/current-tenant.js';
import { TenantMiddleware } from './tenancy/tenant.middleware.js';
import { UsersController } from './users/users.controller.js';
import { UsersService } from './users/users.service.js';

const TENANT_CONTROLLERS = [
  UsersController,
  ProjectsController,
  IssuesController,
  AttachmentsController,
  AssistantController,
  BoardController,
];

@Module({
  imports: [
    DatabaseModule,
    AuthModule,
    ThrottlerModule.forRoot([{ ttl: 60_000, limit: 120 }]),
    McpModule.forRoot({
      name: 'tracker',
      version: '1.0.0',
      instructions: 'An issue tracker. Start with list_projects: issues belong to a project.',
      skills: [fileURLToPath(new URL('../skills', import.meta.url))],
      imports: [AuthModule],
      authorizer: TrackerLogin,
      publicUrl: `http://127.0.0.1:${process.env.PORT ?? 3000}/mcp`,
      login: {
        secret: process.env.LOGIN_SECRET ?? 'for-the-sample-only-and-32-bytes-long',
        scopes: { tracker: 'Read and change projects and issues, as far as your role allows' },
      },
      // Clients on a 2025 revision need a session to confirm a delete.
      sessions: true,
      resultBudget: true,
      scripts: true,
      // An app with hundreds of tools would always have this on.
      search: process.env.SEARCH === 'true' && { pinned: ['list_projects'] },
    }),
  ],
  controllers: [HealthController, ...TENANT_CONTROLLERS],
  providers: [
    CurrentTenant,
    UsersService,
    ProjectsService,
    IssuesService,
    AttachmentsService,
    BoardService,
    { provide: APP_GUARD, useClass: ThrottlerGuard },
    { provide: APP_GUARD, useClass: JwtAuthGuard },
    { provide: APP_GUARD, useClass: RolesGuard },
  ],
})
export class AppModule implements NestModule {
  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(TenantMiddleware).forRoutes(...TENANT_CONTROLLERS);
  }
}
