import type { CanActivate, Type } from '@nestjs/common';
import type {
  McpAuthorizationContext,
  McpDecision,
  McpRefine,
} from '../interfaces/authorization.interface.js';
import { createGuardsAuthorizer } from './guards.authorizer.js';
import { createJwtAuthorizer, type McpJwtOptions } from './jwt.authorizer.js';
import { BASE_CLASS } from './ready-made.js';

/** Decides, for every request, who is calling and what they may see. It is also the DI token. */
export abstract class McpAuthorizer {
  /** @internal */
  static readonly [BASE_CLASS] = true;

  abstract authorize(context: McpAuthorizationContext): McpDecision | Promise<McpDecision>;

  /**
   * Admits any caller whom these guards admit, and takes their identity from `request.user`. An
   * optional function after the guards can refine the decision.
   */
  static fromGuards(
    ...guards: [...(Type<CanActivate> | CanActivate)[], Type<CanActivate> | CanActivate | McpRefine]
  ): Type<McpAuthorizer> {
    return createGuardsAuthorizer(guards);
  }

  /** Admits JWT bearer tokens with a valid signature, issuer, audience and expiry. Needs jose. */
  static fromJwt(options: McpJwtOptions, refine?: McpRefine): McpAuthorizer {
    return createJwtAuthorizer(options, refine);
  }
}
