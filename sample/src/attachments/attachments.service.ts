import { Injectable, NotFoundException } from '@nestjs/common';
import { Database } from '../database/database.js';
import { IssuesService } from '../issues/issues.service.js';

export interface Attachment {
  id: number;
  name: string;
  type: string;
  size: number;
}

/** What multer makes of an upload. */
export interface ReceivedFile {
  originalname: string;
  mimetype: string;
  buffer: Buffer;
}

const COLUMNS = 'id, name, type, length(content) as size';

@Injectable()
export class AttachmentsService {
  constructor(
    private readonly db: Database,
    private readonly issues: IssuesService,
  ) {}

  async add(issueId: number, file: ReceivedFile): Promise<Attachment> {
    await this.issues.get(issueId);
    const [attachment] = await this.db.query<Attachment>(
      `insert into tracker.attachments ("issueId", name, type, content)
       values ($1, $2, $3, $4) returning ${COLUMNS}`,
      issueId,
      // multer reads a name as Latin-1, and clients write UTF-8.
      Buffer.from(file.originalname, 'latin1').toString(),
      file.mimetype,
      file.buffer,
    );
    return attachment;
  }

  async list(issueId: number): Promise<Attachment[]> {
    await this.issues.get(issueId);
    const sql = `select ${COLUMNS} from tracker.attachments where "issueId" = $1 order by id`;
    return this.db.query(sql, issueId);
  }

  async content(issueId: number, id: number): Promise<Uint8Array> {
    await this.issues.get(issueId);
    const sql = 'select content from tracker.attachments where "issueId" = $1 and id = $2::numeric';
    const [row] = await this.db.query<{ content: Uint8Array }>(sql, issueId, id);
    if (!row) throw new NotFoundException(`There is no attachment ${id}.`);
    return row.content;
  }
}
