// The app that wrote the data in ../9deed28. A change to its routes or DTOs changes its snapshot.
import {
  Body,
  Controller,
  Delete,
  Get,
  Headers,
  Injectable,
  Module,
  Param,
  ParseIntPipe,
  Post,
  UseGuards,
} from '@nestjs/common';
import { IsOptional, IsString, MaxLength } from 'class-validator';
import { McpLogin, McpModule, McpResource, McpTool } from 'nestjs-mcp-controllers';

export class NoteDto {
  @IsString() @MaxLength(80) title!: string;
  @IsOptional() @IsString() owner?: string;
}

@Injectable()
export class UserGuard {
  canActivate(context: any) {
    return Boolean(context.switchToHttp().getRequest().headers['x-user']);
  }
}

@Controller('notes')
@UseGuards(UserGuard)
export class NotesController {
  @Get('me')
  @McpTool({ name: 'whoami' })
  @McpResource({ name: 'me', uri: 'notes://me' })
  whoami(@Headers('x-user') id: string) {
    return { id };
  }

  @Post()
  @McpTool({ name: 'create_note', description: 'Adds a note.', omit: ['owner'] })
  create(@Body() note: NoteDto) {
    return note;
  }

  @Delete(':id')
  @McpTool({ name: 'remove_note', title: 'Remove a note', confirm: true })
  remove(@Param('id', ParseIntPipe) id: number) {
    return { removed: id };
  }

  @Post('exports')
  @McpTool({ name: 'export_notes', task: true, scopes: ['notes:write'] })
  export() {
    return { exported: 3 };
  }
}

@Injectable()
export class NotesLogin extends McpLogin {
  verify({ username }: any) {
    return { subject: username };
  }

  credentials({ subject }: any) {
    return { headers: { 'x-user': subject } };
  }
}

@Module({
  imports: [McpModule.forRoot({ allowUnauthenticated: true, sessions: true })],
  controllers: [NotesController],
})
export class AppModule {}
