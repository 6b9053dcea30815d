// No argument here has a type that exists at run time.
import {
  Body,
  Controller,
  Get,
  Param,
  Patch,
  Post,
  Put,
  Query as Search,
  type PipeTransform,
} from '@nestjs/common';
import type { Endless, Issue, Notice, Outline, Page, Pet, Status } from '@shared/models.js';
import type { OrderCreateInput, OrderUncheckedCreateInput, Xor } from '@shared/orm.js';

const PREFIX = 'issues';
const WholeBody = () => Body();

class PagingPipe implements PipeTransform {
  transform({ page = 1 }: { page?: number }) {
    return { skip: (page - 1) * 10 };
  }
}

@Controller(PREFIX)
export class IssuesController {
  /** Lists the issues. */
  @Get()
  list(@Search() query: Page<'due' | 'title'> & { status: Status }) {
    return query;
  }

  @Get('paged')
  paged(@Search(PagingPipe) paging: { skip: number }) {
    return paging;
  }

  @Get('both')
  both(@Search() page: Page<'due'>, @Search() filter: { text: string }) {
    return [page, filter];
  }

  /**
   * Opens an {@link Issue}.
   *
   * @returns What was sent.
   */
  @Post()
  create(@Body() body: Omit<Issue, 'id'>) {
    return body;
  }

  @Patch(':id')
  update(
    @Param() { id }: { id: number },
    @WholeBody() body: Partial<Pick<Issue, 'title' | 'assignee'>>,
  ) {
    return { id, body };
  }

  /** @param tags - The new tags. */
  @Put(':status/tags')
  tag(
    @Param('status') status: Status,
    @Body('tags') tags: string[],
    @Body('note') note?: { text: string },
    @Search('ids') ids?: number[],
  ) {
    return { status, tags, note, ids };
  }

  @Post('outlines')
  outline(@Body() body: Outline[]) {
    return body;
  }

  @Post('notices')
  notify(@Body() body: { notice: Notice; [header: string]: unknown }) {
    return body;
  }

  @Post('orders')
  order(@Body() body: Xor<OrderCreateInput, OrderUncheckedCreateInput>) {
    return body;
  }

  @Post('pets')
  adopt(@Body() body: Pet) {
    return body;
  }

  @Post('endless')
  endless(@Body() body: Endless<string>) {
    return body;
  }
}
