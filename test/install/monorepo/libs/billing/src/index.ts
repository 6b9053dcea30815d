import { Body, Controller, Post } from '@nestjs/common';

export interface Address {
  city: string;
}

/** It has the name of the app's own controller, and of its method. */
@Controller('billing/users')
export class UsersController {
  @Post()
  create(@Body() body: { iban: string }) {
    return body;
  }
}
