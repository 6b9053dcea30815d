export { McpAuthorizer } from './authorization/authorizer.js';
export type { McpJwtOptions } from './authorization/jwt.authorizer.js';
export {
  definePrompt,
  defineResource,
  defineTool,
  routeTool,
  routeTools,
} from './decorators/definitions.js';
export { McpPrompt, McpResource, McpTool } from './decorators/entry.decorators.js';
export { McpCtx } from './decorators/mcp-ctx.decorator.js';
export { getMcpCall } from './dispatch/dispatch.js';
export type {
  McpAuthorization,
  McpAuthorizationContext,
  McpDecision,
  McpGrant,
  McpRefine,
} from './interfaces/authorization.interface.js';
export type {
  McpAnswer,
  McpCall,
  McpCompletions,
  McpContext,
  McpLookupContext,
  McpQuestion,
} from './interfaces/context.interface.js';
export type {
  McpDefinition,
  McpEntryOptions,
  McpFailedIf,
  McpListedResource,
  McpPromptContent,
  McpPromptMessage,
  McpPromptOptions,
  McpRedactErrors,
  McpReportError,
  McpResourceContent,
  McpResourceOptions,
  McpResourcePart,
  McpResultOptions,
} from './interfaces/entry-options.interface.js';
export type {
  McpEntry,
  McpPromptEntry,
  McpResourceEntry,
  McpSkillEntry,
  McpToolEntry,
} from './interfaces/entry.interface.js';
export type {
  McpConnectedAgent,
  McpCredentials,
  McpLoginClient,
  McpLoginField,
  McpLoginForm,
  McpLoginOptions,
  McpLoginPage,
  McpSignIn,
  McpUser,
} from './interfaces/login.interface.js';
export type { McpJobOptions, McpJobState } from './interfaces/job.interface.js';
export { McpResult, type McpBytes } from './interfaces/mcp-result.js';

export type { McpPaging } from './interfaces/paging.interface.js';
export type { McpRequest, McpTransport } from './interfaces/request.interface.js';
export type { McpRoute, McpRouteRule } from './interfaces/route-rule.interface.js';
export type { McpJsonSchema, McpOutputSchema, McpSchema } from './interfaces/schema.interface.js';
export type { McpScriptLimits } from './interfaces/script-limits.interface.js';
export type { McpRateLimit, McpRecords, McpStore } from './interfaces/store.interface.js';
export type {
  McpFixedValue,
  McpSignatureOptions,
  McpToolOptions,
} from './interfaces/tool-options.interface.js';
export { McpLogin, type McpMaybe } from './login/login.js';
export { McpLoginService } from './module/login.service.js';
export { McpModule } from './module/mcp.module.js';
export type {
  McpModuleAsyncOptions,
  McpModuleOptions,
  McpOptionsFactory,
  McpStaticOptions,
} from './module/module-options.interface.js';
export { McpRegistry, type McpServerChoice } from './module/registry.js';
export { serveMcpStdio, type McpStdioOptions } from './module/serve-stdio.js';
export type {
  McpLimits,
  McpOAuthOptions,
  McpServerOptions,
} from './options/server-options.interface.js';
export { McpEvents, type McpToolCompleteEvent } from './telemetry/events.js';
