import { Injectable, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { Database } from '../database/database.js';
import { toUser, type User } from '../users/user.entity.js';
import { isPassword } from './password.js';

interface Claims {
  sub: string;
  tenant: string;
}

@Injectable()
export class AuthService {
  constructor(
    private readonly db: Database,
    private readonly jwt: JwtService,
  ) {}

  async login(email: string, password: string): Promise<string> {
    return this.sign(await this.check(email, password));
  }

  async check(email: string, password: string): Promise<User> {
    const user = await this.byEmail(email);
    if (!user || !(await isPassword(password, user.password))) {
      throw new UnauthorizedException('Wrong email or password.');
    }
    return user;
  }

  /** Skips the password, so that `npm start` can print a token. */
  async tokenFor(email: string): Promise<string> {
    const user = await this.byEmail(email);
    if (!user) throw new Error(`There is no user ${email}.`);
    return this.sign(user);
  }

  async claimsOf(authorization: string | undefined): Promise<Claims | undefined> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    return token ? this.jwt.verifyAsync<Claims>(token).catch(() => undefined) : undefined;
  }

  /** Reads the user anew, so that a changed role holds from the next request on. */
  async userOf(authorization: string | undefined): Promise<User | undefined> {
    const claims = await this.claimsOf(authorization);
    return claims && this.find(claims.tenant, claims.sub);
  }

  async find(tenant: string, id: string): Promise<User | undefined> {
    const sql = 'select * from tracker.users where id = $1 and tenant = $2';
    return (await this.db.query<User>(sql, id, tenant)).map(toUser).at(0);
  }

  private async byEmail(email: string): Promise<User | undefined> {
    const sql = 'select * from tracker.users where email = lower($1)';
    return (await this.db.query<User>(sql, email)).at(0);
  }

  sign({ id, tenant }: User): Promise<string> {
    return this.jwt.signAsync({ sub: String(id), tenant } satisfies Claims);
  }
}
