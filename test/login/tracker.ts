// An app that knows nothing of MCP logins: a password check, and Passport's JWT guard.
import {
  Controller,
  Delete,
  Get,
  Injectable,
  Module,
  Req,
  UnauthorizedException,
  UseGuards,
} from '@nestjs/common';
import { JwtModule, JwtService } from '@nestjs/jwt';
import { AuthGuard, PassportStrategy } from '@nestjs/passport';
import { McpLogin, McpTool } from 'nestjs-mcp-controllers';
import { ExtractJwt, Strategy } from 'passport-jwt';

export const PASSWORD = 'correct horse & battery';
const JWT_SECRET = 'only-for-this-test';

@Injectable()
export class Accounts {
  readonly disabled = new Set<string>();

  constructor(private readonly jwt: JwtService) {}

  check(username: string, password: string) {
    const id = username.toLowerCase();
    if (!/^(ada|max|user\d+)$/.test(id)) throw new UnauthorizedException(`There is no ${id}.`);
    return password === PASSWORD ? { id, password } : undefined;
  }

  tokenFor(id: string) {
    return this.disabled.has(id) ? undefined : this.jwt.sign({ sub: id });
  }
}

@Injectable()
class JwtStrategy extends PassportStrategy(Strategy) {
  constructor() {
    super({ jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken(), secretOrKey: JWT_SECRET });
  }

  validate({ sub }: { sub: string }) {
    return { id: sub };
  }
}

@Controller('notes')
@UseGuards(AuthGuard('jwt'))
class NotesController {
  @Get('me')
  @McpTool({ name: 'whoami', description: 'The caller.' })
  whoami(@Req() request: any) {
    return request.user;
  }

  @Delete()
  @McpTool({ name: 'purge', description: 'Deletes all notes.', scopes: ['notes:write'] })
  purge() {
    return { purged: true };
  }
}

@Module({
  imports: [JwtModule.register({ secret: JWT_SECRET })],
  controllers: [NotesController],
  providers: [Accounts, JwtStrategy],
  exports: [Accounts],
})
export class TrackerModule {}

/** For an app whose front end signs users in. */
@Injectable()
export class TokenLogin extends McpLogin {
  constructor(protected readonly accounts: Accounts) {
    super();
  }

  async credentials({ subject }: any): Promise<any> {
    const token = this.accounts.tokenFor(subject);
    return token ? { headers: { authorization: `Bearer ${token}` } } : undefined;
  }
}

@Injectable()
export class PasswordLogin extends TokenLogin {
  async verify({ username, password }: any, _request?: any): Promise<any> {
    const user = this.accounts.check(username, password);
    const name = `${user?.id}@acme.example`;
    return user && { ...user, subject: user.id, name, claims: { role: 'member', team: 'core' } };
  }
}
