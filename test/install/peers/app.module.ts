// An app that uses every peer dependency. It runs on their lowest versions, and from bundles.
import {
  Body,
  Controller,
  Headers,
  Inject,
  Injectable,
  Module,
  Param,
  ParseIntPipe,
  Post,
  ValidationPipe,
} from '@nestjs/common';
import { APP_PIPE, REQUEST } from '@nestjs/core';
import { Exclude, Type } from 'class-transformer';
import { IsInt, IsOptional, IsString, MinLength, ValidateNested } from 'class-validator';
import {
  defineTool,
  McpAuthorizer,
  McpLogin,
  McpModule,
  McpTool,
  type McpStore,
} from 'nestjs-mcp-controllers';
import * as v from 'valibot';

class Line {
  @IsInt() count!: number;
}

class OrderDto {
  @IsString() @MinLength(2) name!: string;
  @ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
  @Exclude() @IsOptional() @IsString() discount?: string;
}

@Controller('orders')
class OrdersController {
  @Post(':id')
  @McpTool({ name: 'order', server: ['default', 'guarded', 'login'] })
  order(
    @Param('id', ParseIntPipe) id: number,
    @Body() { name }: OrderDto,
    @Headers('x-trace') trace: string,
  ) {
    return { id, name, trace };
  }
}

/** It injects the request, so Nest makes it anew for each. */
@Injectable()
class KeyGuard {
  constructor(@Inject(REQUEST) private readonly request: { headers: Record<string, string> }) {}

  canActivate() {
    return this.request.headers.authorization === 'Bearer key';
  }
}

@Injectable()
class Login extends McpLogin {
  override async verify() {
    return { subject: 'ada' };
  }

  async credentials() {
    return { headers: { authorization: 'Bearer key' } };
  }
}

// Its schema is read by '@valibot/to-json-schema'.
const double = defineTool({
  name: 'double',
  input: v.object({ n: v.number() }),
  execute: ({ n }) => 2 * n,
});

export function createAppModule(issuer: string, store: McpStore) {
  @Module({
    imports: [
      McpModule.forRoot({
        authorizer: McpAuthorizer.fromJwt({ issuer, audience: 'orders', jwksUri: issuer }),
        oauth: { authorizationServers: [issuer] },

        rateLimit: { limit: 20, windowMs: 600_000 },
        tools: [double],
        store,
      }),
      McpModule.forRoot({
        id: 'guarded',
        path: '/guarded',
        authorizer: McpAuthorizer.fromGuards(KeyGuard),
      }),
      McpModule.forRoot({
        id: 'login',
        path: '/login',
        publicUrl: 'http://localhost/login',
        // Served by 'oidc-provider'.
        authorizer: Login,
        login: {
          secret: 'a secret for this check, of 32 bytes or more',
          scopes: { orders: 'Order' },
        },
      }),
    ],
    controllers: [OrdersController],
    providers: [{ provide: APP_PIPE, useValue: new ValidationPipe() }],
  })
  class AppModule {}
  return AppModule;
}
