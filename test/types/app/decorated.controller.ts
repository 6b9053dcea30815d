// Run-time metadata tells something of each argument here, and the source tells more or otherwise.
import { Body, Controller, Get, ParseIntPipe, Post, Query, ValidationPipe } from '@nestjs/common';
import { ApiBody, ApiOperation, ApiProperty, ApiQuery } from '@nestjs/swagger';
import { IsArray, IsIn, IsInt, IsOptional, IsString } from 'class-validator';
import { z } from 'zod';

interface Address {
  city: string;
}

class ValidatedDto {
  /** From the comment. */
  @IsInt() count!: number;
  /** Loses to Swagger. */
  @ApiProperty({ description: 'From Swagger.' }) @IsIn(['a']) letter!: 'a' | 'b';
  @IsOptional() @IsString() photo?: string | null;
  @IsOptional() address?: Address;
  @IsOptional() @IsArray() stops?: Address[];
  undecorated?: boolean;
}

class PlainDto {
  name!: string;
  size = 10;
  private readonly cache = new Map();

  get cached(): number {
    return this.cache.size;
  }
}

class DocumentedDto {
  @ApiProperty() shown!: string;
}

const length = z.object({ text: z.string().transform((text) => text.length) });

class ZodPipe {
  constructor(readonly schema: z.ZodType) {}

  transform(value: unknown): any {
    return this.schema.parse(value);
  }
}

@Controller('decorated')
export class DecoratedController {
  /** Loses to Swagger. */
  @ApiOperation({ summary: 'From Swagger.' })
  @Post('validated')
  validated(@Body(new ValidationPipe()) body: ValidatedDto) {
    return body;
  }

  @Post('whitelisted')
  whitelisted(@Body(new ValidationPipe({ whitelist: true })) body: ValidatedDto) {
    return body;
  }

  @Post('plain')
  plain(@Body() body: PlainDto) {
    return { name: body.name };
  }

  @Post('documented')
  @ApiBody({ type: DocumentedDto })
  documented(@Body() body: { shown: number; internal: string }) {
    return body;
  }

  @Post('parsed')
  parsed(@Body(new ZodPipe(length)) body: z.infer<typeof length> & { added: string }) {
    return body;
  }

  @Get()
  @ApiQuery({ name: 'year', type: Number, required: true })
  find(@Query() query: { year: string; text: string }, @Query('page', ParseIntPipe) page: number) {
    return { query, page };
  }

  @Post('anything')
  anything(@Body() body: Record<string, unknown>) {
    return body;
  }
}
