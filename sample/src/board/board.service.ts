import { Injectable } from '@nestjs/common';
import type { Issue, Status } from '../issues/issue.entity.js';
import { IssuesService } from '../issues/issues.service.js';
import { ProjectsService } from '../projects/projects.service.js';
import type { User } from '../users/user.entity.js';
import { UsersService } from '../users/users.service.js';
import type { BoardDto } from './board.dto.js';

// A view gets the same result as the model does, so it has to fit `resultBudget`.
const CARDS_IN_COLUMN = 6;

type Card = Pick<Issue, 'id' | 'title' | 'priority'> & { assignee: string | null };

export interface Board {
  project: { id: number; name: string; isReadOnly: boolean };
  columns: { status: Status; total: number; issues: Card[] }[];
}

@Injectable()
export class BoardService {
  constructor(
    private readonly projects: ProjectsService,
    private readonly issues: IssuesService,
    private readonly users: UsersService,
  ) {}

  async build({ projectId, alsoShow }: BoardDto, { role }: User): Promise<Board> {
    const { id, name } = await this.projects.get(projectId);
    const names = new Map((await this.users.list()).map((user) => [user.id, user.name]));
    const toCard = (issue: Issue): Card => ({
      id: issue.id,
      title: issue.title,
      priority: issue.priority,
      assignee: issue.assigneeId === null ? null : names.get(issue.assigneeId)!,
    });

    const wanted = await this.issues.among(id, alsoShow ?? []);
    const columns: Board['columns'] = [];
    for (const { status, count } of await this.issues.countByStatus(id)) {
      const newest = await this.issues.list(id, { status, limit: CARDS_IN_COLUMN });
      const older = wanted.filter(
        (issue) => issue.status === status && !newest.some((shown) => shown.id === issue.id),
      );
      columns.push({ status, total: count, issues: [...newest, ...older].map(toCard) });
    }
    return { project: { id, name, isReadOnly: role === 'viewer' }, columns };
  }
}
