import { readFile } from 'node:fs/promises';
import { Body, Controller } from '@nestjs/common';
import { McpResource, McpTool } from 'nestjs-mcp-controllers';
import { ProjectDto } from '../assistant/assistant.dto.js';
import { CurrentUser } from '../auth/auth.decorators.js';
import { User } from '../users/user.entity.js';
import { BoardService, type Board } from './board.service.js';

const VIEW = 'ui://tracker/board';

/** An MCP App: a host shows the resource in the conversation, and hands it the tool's result. */
@Controller()
export class BoardController {
  constructor(private readonly boards: BoardService) {}

  @McpTool({
    description: "Show the user a project's newest issues as a board, where they can move them.",
    readOnlyHint: true,
    meta: { ui: { resourceUri: VIEW } },
  })
  showBoard(@Body() { projectId }: ProjectDto, @CurrentUser() user: User): Promise<Board> {
    return this.boards.of(projectId, user);
  }

  @McpResource({
    description: 'The page that show_board fills.',
    uri: VIEW,
    mimeType: 'text/html;profile=mcp-app',
    meta: { ui: { prefersBorder: true } },
  })
  boardView(): Promise<string> {
    return readFile(new URL('../../views/board.html', import.meta.url), 'utf8');
  }
}
