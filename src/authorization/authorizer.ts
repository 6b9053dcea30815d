import type { CanActivate, Type } from '@nestjs/common';
import type {
  McpAuthorizationContext,
  McpDecision,
  McpRefine,
} from '../interfaces/authorization.interface.js';
import { createGuardsAuthorizer } from './guards.authorizer.js';
import { createJwtAuthorizer, type McpJwtOptions } from './jwt.authorizer.js';
import { BASE_CLASS } from './ready-made.js';

/** Decides who is calling and what they see, for every request. Also the injection token. */
export abstract class McpAuthorizer {
  /** @internal */
  static readonly [BASE_CLASS] = true;

  abstract authorize(context: McpAuthorizationContext): McpDecision | Promise<McpDecision>;

  /** Admits whoever these guards admit, as `request.user`. A last function refines the decision. */
  static fromGuards(
    ...guards: [...(Type<CanActivate> | CanActivate)[], Type<CanActivate> | CanActivate | McpRefine]
  ): Type<McpAuthorizer> {
    return createGuardsAuthorizer(guards);
  }

  /** Admits bearer tokens whose signature, issuer, audience and expiry hold. Needs jose. */
  static fromJwt(options: McpJwtOptions, refine?: McpRefine): McpAuthorizer {
    return createJwtAuthorizer(options, refine);
  }
}
