import {
  Body,
  Controller,
  Injectable,
  Module,
  Post,
  UseGuards,
  ValidationPipe,
} from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { APP_PIPE } from '@nestjs/core';
import { IsString, MinLength } from 'class-validator';
import { McpAuthorizer, McpModule, McpTool } from 'nestjs-mcp-controllers';

@Injectable()
class KeyGuard implements CanActivate {
  canActivate(context: ExecutionContext) {
    return context.switchToHttp().getRequest().headers.authorization === 'Bearer key';
  }
}

class GreetingDto {
  @IsString()
  @MinLength(2)
  name!: string;
}

@Controller('greetings')
@UseGuards(KeyGuard)
class GreetingsController {
  @Post()
  @McpTool({ name: 'greet', description: 'Greet someone.' })
  greet(@Body() { name }: GreetingDto) {
    return { greeting: `Hello, ${name}` };
  }
}

@Module({
  imports: [McpModule.forRoot({ authorizer: McpAuthorizer.fromGuards(KeyGuard), scripts: true })],
  controllers: [GreetingsController],
  providers: [{ provide: APP_PIPE, useValue: new ValidationPipe() }],
})
export class AppModule {}
