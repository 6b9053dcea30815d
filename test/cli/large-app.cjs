/**
 * The source of an app with ten routes and three DTOs for each resource; two routes are tools.
 * `imports` is the source of what the root module imports beside the resources.
 */
function largeApp(resources, imports = 'McpModule.forRoot({ allowUnauthenticated: true })') {
  const numbers = Array.from({ length: resources }, (_, index) => index);
  const resource = (n) => `
    class Create${n} {
      @IsString() @MaxLength(80) name: string;
      @IsOptional() @IsInt() @Min(0) size?: number;
      @ValidateNested() @Type(() => Address) address: Address;
    }
    class Update${n} { @IsOptional() @IsString() name?: string; }
    class Page${n} { @IsOptional() @IsInt() page?: number; }
    @Controller('things${n}')
    @UseGuards(Guard)
    class Things${n} {
      @Get() @McpTool() list(@Query() page: Page${n}) {}
      @Sse('events') events() {}
      @Get(':id') one(@Param('id', ParseIntPipe) id: number) {}
      @Post() @McpTool() create(@Body() dto: Create${n}) {}
      @Put(':id') replace(@Param('id') id: string, @Body() dto: Create${n}) {}
      @Patch(':id') update(@Param('id') id: string, @Body() dto: Update${n}) {}
      @Delete(':id') remove(@Param('id') id: string) {}
      @Get(':id/history') history(@Param('id') id: string, @Query() page: Page${n}) {}
      @Post(':id/archive') archive(@Param('id') id: string) {}
      @Post(':id/file') upload(@UploadedFile() file: unknown) {}
    }
    @Module({ controllers: [Things${n}] })
    class Feature${n} {}`;
  return `
    import { Body, Controller, Delete, Get, Module, Param, ParseIntPipe, Patch, Post, Put, Query,
      Sse, UploadedFile, UseGuards } from '@nestjs/common';
    import { Type } from 'class-transformer';
    import { IsInt, IsOptional, IsString, MaxLength, Min, ValidateNested } from 'class-validator';
    import { McpModule, McpTool } from 'nestjs-mcp-controllers';
    class Guard { canActivate() { return true; } }
    class Address { @IsString() city: string; }
    ${numbers.map(resource).join('\n')}
    @Module({
      imports: [${imports}, ${numbers.map((n) => `Feature${n}`).join()}],
    })
    export class AppModule {}`;
}

module.exports = { largeApp };
