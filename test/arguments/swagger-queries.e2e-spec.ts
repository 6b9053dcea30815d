import { Controller, Get, Query, Req } from '@nestjs/common';
import { ApiPropertyOptional, ApiQuery } from '@nestjs/swagger';
import { adapters, isExpress4 } from '../support/adapters.js';
import { startTools, Tool, type Tools } from './support.js';

class PageDto {
  @ApiPropertyOptional() page?: number;
  @ApiPropertyOptional() size?: number;
}
class TagsDto {
  @ApiPropertyOptional({ type: [String] }) tags?: string[];
}
class PipedDto {
  @ApiPropertyOptional({ type: [String], style: 'pipeDelimited' } as any) tags?: string[];
}

const list = (name: string, options = {}) =>
  ApiQuery({ name, required: false, type: [String], ...options });
const object = (name: string, options = {}) =>
  ApiQuery({ name, required: false, type: PageDto, ...options });
const queryOf = ({ url }: any) => ({ query: decodeURIComponent(url.split('?')[1] ?? '') });

@Controller()
class SearchController {
  @Get('styles')
  @Tool()
  @list('joined', { explode: false })
  @list('repeated', { explode: true })
  @list('spaced', { style: 'spaceDelimited' })
  @list('piped', { style: 'pipeDelimited' })
  @object('deep', { style: 'deepObject' })
  @object('pairs', { explode: false })
  @object('json', { content: { 'application/json': {} } })
  styles(@Req() request: any, @Query('deep') _deep: PageDto) {
    return queryOf(request);
  }

  @Get('own')
  @Tool({ queryStyle: 'json' })
  @list('joined', { explode: false })
  own(@Req() request: any) {
    return queryOf(request);
  }

  @Get('refined')
  @Tool()
  @list('tags', { explode: false })
  refined(@Req() request: any, @Query() _dto: TagsDto) {
    return queryOf(request);
  }

  @Get('twice')
  @Tool()
  @ApiQuery({ name: 'query', type: PageDto })
  twice(@Query() dto: PageDto) {
    return dto;
  }

  @Get('property')
  @Tool()
  property(@Req() request: any, @Query() _dto: PipedDto) {
    return queryOf(request);
  }

  @Get('unsure')
  @Tool()
  @ApiQuery({ name: 'query', type: PageDto })
  unsure(@Query() query: object) {
    return query;
  }

  @Get('exploded')
  @Tool()
  @object('paging', { explode: true })
  exploded(@Req() request: any) {
    return queryOf(request);
  }
}

describe.each(adapters)('a query parameter that Swagger describes, on $name', (adapter) => {
  let tools: Tools;
  beforeAll(async () => (tools = await startTools({ adapter, controllers: [SearchController] })));
  const [ab, page] = [['a', 'b'], { page: 1, size: 2 }];

  it.each([
    ['styles', { joined: ab, repeated: ['a,b', 'c'] }, 'joined=a,b&repeated=a,b&repeated=c'],
    ['styles', { spaced: ab, piped: ab }, 'spaced=a b&piped=a|b'],
    ['styles', { deep: page, pairs: page }, 'deep[page]=1&deep[size]=2&pairs=page,1,size,2'],
    ['styles', { json: page }, 'json={"page":1,"size":2}'],
    ['own', { joined: ab }, 'joined=["a","b"]'],
    ['refined', { tags: ab }, 'tags=a,b'],
    ['property', { tags: ab }, 'tags=a|b'],
    ['exploded', page, 'page=1&size=2'],
  ])('is written in its own style: %s with %j', async (tool, args, query) => {
    expect(await tools.result(tool, args)).toEqual({ query });
  });

  it('refuses an element that holds its separator', async () => {
    expect(await tools.refusal('styles', { piped: ['a|b'] })).toContain(
      '"piped" has an element with "|" in it',
    );
  });

  it('is no argument where it stands for the DTO beside it', async () => {
    expect(Object.keys(tools.schemaOf('twice').properties)).toEqual(['page', 'size']);
    expect(tools.schemaOf('twice').required ?? []).toEqual([]);
    expect(await tools.refusal('twice', { query: page })).toContain('Valid arguments: page, size.');
  });

  it('is a boot warning where it may stand for the whole query', () => {
    expect(tools.warningsOf('unsure')).toEqual([expect.stringMatching(/"query".*`explode: true`/)]);
    expect(['twice', 'exploded'].flatMap(tools.warningsOf)).toEqual([]);
  });

  it('is a boot warning where the parser cannot read its style', () => {
    const isWarned = tools.logs.warn.some((line) =>
      line.includes('"deep" has the style deepObject'),
    );
    expect(isWarned).toBe(!isExpress4(adapter));
  });
});
