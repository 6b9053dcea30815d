import { Injectable } from '@nestjs/common';
import {
  McpLogin,
  type McpAuthorizationContext,
  type McpDecision,
  type McpSignIn,
  type McpUser,
} from 'nestjs-mcp-controllers';
import { toSubject, type User } from '../users/user.entity.js';
import { Roles } from './auth.decorators.js';
import { AuthService } from './auth.service.js';

/** Signs agents in with the tracker's passwords, and lists only the tools that a role can use. */
@Injectable()
export class TrackerLogin extends McpLogin {
  constructor(private readonly auth: AuthService) {
    super();
  }

  override async verify({ username, password }: McpSignIn) {
    const user = await this.auth.check(username, password);
    return { subject: toSubject(user), name: user.email };
  }

  async credentials({ subject }: McpUser) {
    const [tenant, id] = subject.split(':');
    const user = await this.auth.find(tenant, id);
    if (!user) return undefined;
    const headers = { authorization: `Bearer ${await this.auth.sign(user)}` };
    return { headers, claims: { role: user.role } };
  }

  override async authorize(context: McpAuthorizationContext): Promise<McpDecision> {
    // A token from POST /auth/login, pasted into a host, is admitted too.
    const pasted = await this.auth.userOf(context.request.headers.authorization);
    const decision = pasted
      ? { subject: toSubject(pasted), claims: { role: pasted.role } }
      : await super.authorize(context);
    if (!decision) return false;

    const { role } = decision.claims as Pick<User, 'role'>;
    const allowed = context.tools.filter((tool) => tool.getMetadata(Roles)?.includes(role) ?? true);
    return { ...decision, tools: allowed.map((tool) => tool.name) };
  }
}
