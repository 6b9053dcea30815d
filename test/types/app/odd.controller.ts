// Types that real apps write, and that do not map to one JSON type in an obvious way.
import { Body, Controller, Post } from '@nestjs/common';

interface Item {
  /** As printed. */
  name: string;
  owner?: string;
}
interface Cat {
  lives: number;
  meow(): void;
}
enum Level {
  Low,
  High,
}
type DeepPartial<T> = { [Key in keyof T]?: T[Key] extends object ? DeepPartial<T[Key]> : T[Key] };
type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
type Rule = string | ['and', Rule, Rule] | ['or', Rule, Rule] | ['not', Rule];
type Where = { AND?: Where | Where[]; name?: string | { in: string[] } };

@Controller('odd')
export class OddController {
  @Post('items')
  add(@Body() body: Item | Item[]) {
    return { body };
  }

  @Post('search')
  search(@Body() body: { where?: Where; rule?: Rule; size?: 'auto' | number; level?: Level | '' }) {
    return body;
  }

  @Post('pets')
  adopt(@Body() body: { pet?: Cat | { breed: string }; cat?: Cat }) {
    return body;
  }

  @Post('drafts')
  draft(@Body() body: DeepPartial<{ due: Date; cat: Cat }>, @Body('note') note?: string | null) {
    return { body, note };
  }

  @Post('values')
  store(
    @Body()
    body: {
      at?: Date & { __brand: 'Utc' };
      cat?: Cat & { __brand: 'Checked' };
      id?: `usr_${string}`;
      link?: URL;
      row?: [string, ...number[]];
      json?: Json;
      '#text'?: string;
    },
  ) {
    return body;
  }

  @Post('settings')
  configure(@Body() body: Record<string, string | number>) {
    return body;
  }
}
