import { readFile } from 'node:fs/promises';
import { Body, Controller } from '@nestjs/common';
import { McpResource, McpTool } from 'nestjs-mcp-controllers';
import { CurrentUser } from '../auth/auth.decorators.js';
import { User } from '../users/user.entity.js';
import { BoardDto } from './board.dto.js';
import { BoardService, type Board } from './board.service.js';

const VIEW = 'ui://tracker/board';

/** An MCP App: a host shows the resource in the conversation, and hands it the tool's result. */
@Controller()
export class BoardController {
  constructor(private readonly boards: BoardService) {}

  @McpTool({
    description:
      "Show the user a project's newest issues as a board, where they can move them. `alsoShow` takes the ids of older issues.",
    readOnlyHint: true,
    meta: { ui: { resourceUri: VIEW } },
  })
  showBoard(@Body() dto: BoardDto, @CurrentUser() user: User): Promise<Board> {
    return this.boards.build(dto, user);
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
