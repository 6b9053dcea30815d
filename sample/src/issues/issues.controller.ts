import {
  Body,
  Controller,
  Delete,
  Get,
  Headers,
  HttpCode,
  Param,
  ParseIntPipe,
  Patch,
  Post,
  Query,
  StreamableFile,
  UseGuards,
} from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { McpResource, McpTool } from 'nestjs-mcp-controllers';
import { CurrentUser, Roles } from '../auth/auth.decorators.js';
import { User } from '../users/user.entity.js';
import { IssueOwnerGuard } from './issue-owner.guard.js';
import { CreateIssueDto, IssueFilterDto, UpdateIssueDto } from './issue.dto.js';
import type { Issue } from './issue.entity.js';
import { IssuesService } from './issues.service.js';

@Controller()
export class IssuesController {
  constructor(private readonly issues: IssuesService) {}

  @Get('projects/:projectId/issues')
  @McpTool({
    name: 'list_issues',
    description: "List a project's issues, newest first. `search` looks in titles.",
  })
  list(
    @Param('projectId', ParseIntPipe) projectId: number,
    @Query() filter: IssueFilterDto,
  ): Promise<Issue[]> {
    return this.issues.list(projectId, filter);
  }

  @Get('projects/:projectId/issues/export')
  @McpTool({
    name: 'export_issues',
    description: "Export all of a project's issues.",
    accept: ['text/csv', 'application/json'],
  })
  async export(
    @Param('projectId', ParseIntPipe) projectId: number,
    @Headers('accept') accept = '',
  ): Promise<Issue[] | StreamableFile> {
    const issues = await this.issues.all(projectId);
    if (!accept.includes('text/csv')) return issues;
    const columns = ['id', 'title', 'status', 'priority', 'assigneeId'];
    const csv = stringify(issues, { columns, header: true, escape_formulas: true });
    return new StreamableFile(Buffer.from(csv), { type: 'text/csv; charset=utf-8' });
  }

  @Post('projects/:projectId/issues')
  @Roles(['admin', 'member'])
  @McpTool({
    name: 'create_issue',
    description: 'Report an issue.',
    destructiveHint: false,
    nullable: false,
  })
  create(
    @Param('projectId', ParseIntPipe) projectId: number,
    @Body() dto: CreateIssueDto,
    @CurrentUser() user: User,
  ): Promise<Issue> {
    return this.issues.create(projectId, user.id, dto);
  }

  @Get('issues/:id')
  @McpTool({ name: 'get_issue', description: 'Get one issue.' })
  @McpResource({
    name: 'issue',
    description: 'One issue.',
    uriTemplate: 'tracker://issues/{id}',
    mimeType: 'application/json',
  })
  get(@Param('id', ParseIntPipe) id: number): Promise<Issue> {
    return this.issues.get(id);
  }

  @Patch('issues/:id')
  @Roles(['admin', 'member'])
  @UseGuards(IssueOwnerGuard)
  @McpTool({
    name: 'update_issue',
    description:
      'Edit, assign or close an issue. With `expectedStatus`, only if it still has that status.',
    nullable: ['assigneeId'],
  })
  update(@Param('id', ParseIntPipe) id: number, @Body() dto: UpdateIssueDto): Promise<Issue> {
    return this.issues.update(id, dto);
  }

  @Delete('issues/:id')
  @Roles(['admin'])
  @HttpCode(204)
  @McpTool({
    name: 'delete_issue',
    description: 'Delete an issue for good. The user is asked first.',
    confirm: ({ id }) => `Delete issue ${String(id)} for good?`,
  })
  remove(@Param('id', ParseIntPipe) id: number): Promise<void> {
    return this.issues.remove(id);
  }
}
