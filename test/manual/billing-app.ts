// The app that docs/guide.md starts from. It knows nothing of MCP.
import {
  Body,
  Catch,
  Controller,
  Delete,
  Get,
  HttpCode,
  Module,
  NotFoundException,
  Param,
  ParseIntPipe,
  Patch,
  Post,
  Query,
  UnauthorizedException,
  UseGuards,
  type ArgumentsHost,
  type ExecutionContext,
} from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { Type } from 'class-transformer';
import { IsInt, IsOptional, IsString } from 'class-validator';

const PAGE_SIZE = 20;
const ok = (data: unknown) => ({ code: 0, data });

@Catch()
class EnvelopeFilter {
  catch(error: any, host: ArgumentsHost) {
    const body = { code: error.getStatus?.() ?? 500, msg: error.message };
    host.switchToHttp().getResponse().status(200).json(body);
  }
}

export class JwtAuthGuard {
  canActivate(context: ExecutionContext) {
    const request = context.switchToHttp().getRequest();
    if (request.headers.authorization !== 'Bearer token-of-1') throw new UnauthorizedException();
    request.user = { id: 1 };
    return true;
  }
}

export class AuthService {
  check = async (name: string, password: string) =>
    password === 'right' ? { id: 1, name } : undefined;
  tokenFor = async (id: string) => `token-of-${id}`;
}

@Controller('auth')
class AuthController {
  @Post('login') login() {
    return ok({ token: 'token-of-1' });
  }
}

@Module({ controllers: [AuthController], providers: [AuthService], exports: [AuthService] })
export class AuthModule {}

class PageQuery {
  @IsOptional() @Type(() => Number) @IsInt() page?: number;
}

class InvoiceFilter {
  @IsInt() customerId!: number;
}

@Controller('invoices')
@UseGuards(JwtAuthGuard)
export class InvoicesController {
  private invoices = Array.from({ length: 91 }, (_, at) => ({
    id: at + 1,
    customerId: (at % 30) + 1,
    due: at,
  }));

  @Get() findAll(@Query() { page = 1 }: PageQuery) {
    const items = this.invoices.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
    return ok({ items, total: this.invoices.length, page });
  }

  @Post('search') @HttpCode(200) search(@Body() { customerId }: InvoiceFilter) {
    return ok(this.invoices.filter((invoice) => invoice.customerId === customerId));
  }

  @Delete(':id') remove(@Param('id', ParseIntPipe) id: number) {
    const invoice = this.invoices.find((one) => one.id === id);
    if (!invoice) throw new NotFoundException('No such invoice');
    if (invoice.due === 0) return { code: 409, msg: 'It is paid' };
    this.invoices = this.invoices.filter((one) => one !== invoice);
    return ok({ deleted: id });
  }
}

class UpdateCustomerDto {
  @IsOptional() @IsString() name?: string;
  @IsOptional() @IsInt() creditLimit?: number;
}

@Controller('customers')
@UseGuards(JwtAuthGuard)
export class CustomersController {
  @Get(':id') findOne(@Param('id', ParseIntPipe) id: number) {
    return ok({ id, name: 'Acme', internalNote: 'Pays late', portalPassword: 'hunter2' });
  }

  @Patch(':id') update(@Param('id', ParseIntPipe) id: number, @Body() dto: UpdateCustomerDto) {
    return ok(Object.assign({ id }, dto));
  }
}

@Module({
  imports: [AuthModule],
  controllers: [InvoicesController, CustomersController],
  providers: [{ provide: APP_FILTER, useClass: EnvelopeFilter }],
})
export class BillingModule {}
