import { Body, Controller, Post, Query, UseGuards, UsePipes, ValidationPipe } from '@nestjs/common';
import { Type } from 'class-transformer';
import {
  IsObject,
  IsOptional,
  IsString,
  Matches,
  MaxLength,
  ValidateNested,
} from 'class-validator';
import { errorOf, resultOf } from '../support/app.js';
import { call, modern, send } from '../support/raw.js';
import { startTools, Tool, type Tools } from './support.js';

class Line {
  @IsString() sku!: string;
}
class OrderDto {
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Line) lines?: Line[];
  @IsOptional() @MaxLength(254) @Matches(/^\S+@\S+\.\S+$/) email?: string;
  @IsOptional() @Matches(/^(a+)+$/) code?: string;
}
class NoteDto {
  @IsObject() data!: object;
}

const ran: unknown[] = [];

@Controller()
class OrdersController {
  @Post('order')
  @Tool()
  @UseGuards({ canActivate: () => false })
  @UsePipes(new ValidationPipe())
  order(@Body() _dto: OrderDto) {}

  @Post('note')
  @Tool()
  note(@Body() dto: NoteDto) {
    return ran.push(dto);
  }

  @Post('any')
  @Tool()
  any(@Body() body: object, @Query('limit') _limit: number) {
    return ran.push(body);
  }

  @Post('stamp')
  @Tool({ fixed: { 'lines.sku': 'x'.repeat(1000) } })
  stamp(@Body() dto: OrderDto) {
    return ran.push(dto);
  }

  @Tool()
  standalone(@Body() body: object) {
    return ran.push(body);
  }
}

let tools: Tools;
beforeAll(async () => {
  tools = await startTools({ controllers: [OrdersController], mcp: { search: true } });
});
beforeEach(() => (ran.length = 0));

describe('explaining, which runs ahead of the guards', () => {
  it('looks at a fixed number of values, however many there are', async () => {
    const refusal = (length: number) =>
      tools.refusal('order', { lines: Array(length).fill({}), typo: 1 });
    const message = await refusal(1_300_000);
    expect(message).toMatch(
      /Unknown argument "typo"\..*"lines\[0\]\.sku" is required\..*And \d{1,4} more\./,
    );
    expect(message).toBe(await refusal(10_000));
  });

  it("tries the app's patterns on short text alone", async () => {
    const refusal = (args: object) => tools.refusal('order', { ...args, typo: 1 });
    expect(await refusal({ email: '@@', code: 'a!' })).toMatch(
      /"email" must match.*"code" must match/,
    );
    const long = await refusal({ email: '@'.repeat(80_000), code: `${'a'.repeat(60)}!` });
    expect(long).toContain('"email" must not have more than 254 characters.');
    expect(long).not.toContain('must match');
  });
});

it('refuses what would be a huge request once each element has its fixed value', async () => {
  expect(await tools.refusal('stamp', { lines: Array(100_000).fill({}) })).toContain(
    'limits.maxBodyBytes',
  );
  expect(ran).toEqual([]);
});

describe('limits.maxDepth', () => {
  const nested = (levels: number) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
  const ways: [string, (text: string) => object][] = [
    ['a field', (text) => call('note', { data: text })],
    ['`arguments`', (text) => call('note', `{"data":${text}}`)],
    [
      "a built-in tool's `arguments`",
      (text) => call('call_write_tool', { name: 'note', arguments: `{"data":${text}}` }),
    ],
  ];

  it.each(ways)('holds for %s as JSON text', async (_way, message) => {
    for (const levels of [62, 2000, 20_000]) {
      const { status, text } = await send(tools.url, modern(message(nested(levels))));
      expect(status).toBeLessThan(500);
      expect(text).toContain('limits.maxDepth (64)');
    }
    expect(ran).toEqual([]);
    await send(tools.url, modern(message(nested(60))));
    expect(ran).toEqual([{ data: JSON.parse(nested(60)) }]);
    expect(tools.logs.error).toEqual([]);
  });
});

describe('a number that no double holds', () => {
  /** No client can write it, so it is put into the request's text. */
  async function answerTo(name: string, args: object, number: string) {
    const { body, headers } = modern(call(name, args));
    const text = JSON.stringify(body).replace('12345', number);
    return (await send(tools.url, { body: text, headers })).json.result;
  }

  it.each([
    ['any', { quota: 12345 }, 'quota'],
    ['any', { plans: [{ quota: 12345 }] }, 'plans[0].quota'],
    ['any', { limit: 12345 }, 'limit'],
    ['note', { data: '{"quota":12345}' }, 'data.quota'],
    ['standalone', { quota: 12345 }, 'quota'],
    ['call_write_tool', { name: 'any', arguments: { quota: 12345 } }, 'quota'],
  ])('is a tool error for %s with %j', async (name, args, path) => {
    for (const number of ['1e400', '-1e400']) {
      expect(errorOf(await answerTo(name, args, number)).message).toContain(
        `"${path}" is too large for a number.`,
      );
    }
    expect(ran).toEqual([]);
    expect(resultOf(await answerTo(name, args, '1e15'))).toBe(1);
  });
});
