import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import type { Address } from '@app/billing';

interface NewUser {
  /** As on a passport. */
  name: string;
  address?: Address;
}

@Controller('users')
export class UsersController {
  @Get()
  list(@Query() query: { role: 'admin' | 'member' }) {
    return query;
  }

  @Post()
  create(@Body() body: NewUser) {
    return body;
  }
}
