import { Body, Controller, Get, HttpCode, Put } from '@nestjs/common';
import { IsString, MinLength } from 'class-validator';
import { McpLoginService, McpTool } from 'nestjs-mcp-controllers';
import { CurrentUser } from '../auth/auth.decorators.js';
import { toSubject, User } from './user.entity.js';
import { UsersService } from './users.service.js';

class PasswordDto {
  @IsString()
  @MinLength(12)
  password: string;
}

@Controller('users')
export class UsersController {
  constructor(
    private readonly users: UsersService,
    private readonly login: McpLoginService,
  ) {}

  @Get()
  @McpTool({ name: 'list_users', description: 'List the people in your organization.' })
  list(): Promise<User[]> {
    return this.users.list();
  }

  @Get('me')
  @McpTool({ name: 'whoami', description: 'Get the signed-in user and their role.' })
  me(@CurrentUser() user: User): User {
    return user;
  }

  // Not a tool.
  @Put('me/password')
  @HttpCode(204)
  async setPassword(@CurrentUser() user: User, @Body() { password }: PasswordDto): Promise<void> {
    await this.users.setPassword(user.id, password);
    // Whoever knew the old password may have connected an agent with it.
    await this.login.revoke(toSubject(user));
  }
}
