import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { Database } from '../database/database.js';
import { ProjectsService } from '../projects/projects.service.js';
import { CurrentTenant } from '../tenancy/current-tenant.js';
import { UsersService } from '../users/users.service.js';
import type { CreateIssueDto, IssueFilterDto, UpdateIssueDto } from './issue.dto.js';
import { Priority, Status, type Issue } from './issue.entity.js';

@Injectable()
export class IssuesService {
  constructor(
    private readonly db: Database,
    private readonly tenant: CurrentTenant,
    private readonly projects: ProjectsService,
    private readonly users: UsersService,
  ) {}

  async list(
    projectId: number,
    { status, search, limit, offset }: IssueFilterDto,
  ): Promise<Issue[]> {
    await this.projects.get(projectId);
    return this.db.query(
      `select * from tracker.issues
       where "projectId" = $1 and status = coalesce($2, status) and strpos(lower(title), lower($3)) > 0
       order by id desc limit $4 offset $5`,
      projectId,
      status ?? null,
      search ?? '',
      limit ?? 50,
      offset ?? 0,
    );
  }

  async all(projectId: number): Promise<Issue[]> {
    await this.projects.get(projectId);
    const sql = 'select * from tracker.issues where "projectId" = $1 order by id';
    return this.db.query(sql, projectId);
  }

  /** Those of `ids` that are in the project, newest first. */
  async among(projectId: number, ids: number[]): Promise<Issue[]> {
    await this.projects.get(projectId);
    return this.db.query(
      'select * from tracker.issues where "projectId" = $1 and id = any($2::numeric[]) order by id desc',
      projectId,
      ids,
    );
  }

  async countByStatus(projectId: number): Promise<{ status: Status; count: number }[]> {
    await this.projects.get(projectId);
    const rows = await this.db.query<{ status: Status; count: number }>(
      'select status, count(*)::integer from tracker.issues where "projectId" = $1 group by status',
      projectId,
    );
    return Object.values(Status).map(
      (status) => rows.find((row) => row.status === status) ?? { status, count: 0 },
    );
  }

  async get(id: number): Promise<Issue> {
    // As a numeric, an id too large for the column is not found, and is no database error.
    const sql = 'select * from tracker.issues where tenant = $1 and id = $2::numeric';
    const [issue] = await this.db.query<Issue>(sql, this.tenant.id, id);
    if (!issue) throw new NotFoundException(`There is no issue ${id}.`);
    return issue;
  }

  async create(projectId: number, reporterId: number, dto: CreateIssueDto): Promise<Issue> {
    await this.projects.get(projectId);
    await this.checkAssignee(dto.assigneeId);
    const [issue] = await this.db.query<Issue>(
      `insert into tracker.issues
         (tenant, "projectId", "reporterId", "assigneeId", title, description, priority)
       values ($1, $2, $3, $4, $5, $6, $7) returning *`,
      this.tenant.id,
      projectId,
      reporterId,
      dto.assigneeId ?? null,
      dto.title,
      dto.description ?? '',
      dto.priority ?? Priority.Normal,
    );
    return issue;
  }

  async update(id: number, dto: UpdateIssueDto): Promise<Issue> {
    await this.get(id);
    await this.checkAssignee(dto.assigneeId);
    const [issue] = await this.db.query<Issue>(
      `update tracker.issues set
         title = coalesce($2, title),
         description = coalesce($3, description),
         status = coalesce($4, status),
         priority = coalesce($5, priority),
         "assigneeId" = case when $6 then $7 else "assigneeId" end
       where id = $1 and status = coalesce($8, status) returning *`,
      id,
      dto.title ?? null,
      dto.description ?? null,
      dto.status ?? null,
      dto.priority ?? null,
      dto.assigneeId !== undefined,
      dto.assigneeId ?? null,
      dto.expectedStatus ?? null,
    );
    if (issue) return issue;
    const status = (await this.get(id)).status.replace('_', ' ');
    throw new ConflictException(`Issue ${id} was not changed: its status is now "${status}".`);
  }

  async remove(id: number): Promise<void> {
    await this.get(id);
    await this.db.query('delete from tracker.issues where id = $1', id);
  }

  private async checkAssignee(id: number | null | undefined): Promise<void> {
    if (typeof id === 'number') await this.users.get(id);
  }
}
