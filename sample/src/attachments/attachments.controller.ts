import {
  Controller,
  Get,
  Param,
  ParseFilePipe,
  ParseIntPipe,
  Post,
  StreamableFile,
  UploadedFile,
  UseInterceptors,
} from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import { McpTool } from 'nestjs-mcp-controllers';
import { Roles } from '../auth/auth.decorators.js';
import { AttachmentsService, type Attachment, type ReceivedFile } from './attachments.service.js';

@Controller('issues/:id/attachments')
export class AttachmentsController {
  constructor(private readonly attachments: AttachmentsService) {}

  @Post()
  @Roles(['admin', 'member'])
  @UseInterceptors(FileInterceptor('file', { limits: { fileSize: 8_000_000 } }))
  @McpTool({
    name: 'attach_file',
    description: 'Attach a file of up to 8 MB to an issue.',
    destructiveHint: false,
  })
  add(
    @Param('id', ParseIntPipe) id: number,
    @UploadedFile(new ParseFilePipe()) file: ReceivedFile,
  ): Promise<Attachment> {
    return this.attachments.add(id, file);
  }

  @Get()
  @McpTool({ name: 'list_attachments', description: "List an issue's files." })
  list(@Param('id', ParseIntPipe) id: number): Promise<Attachment[]> {
    return this.attachments.list(id);
  }

  @Get(':attachmentId')
  @McpTool({ name: 'get_attachment', description: "Get one of an issue's files." })
  async download(
    @Param('id', ParseIntPipe) id: number,
    @Param('attachmentId', ParseIntPipe) attachmentId: number,
  ): Promise<StreamableFile> {
    const content = await this.attachments.content(id, attachmentId);
    return new StreamableFile(content, { disposition: 'attachment' });
  }
}
