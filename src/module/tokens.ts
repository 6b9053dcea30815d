// The tokens of each `McpModule.forRoot()`. They are strings, so that ESM and CommonJS builds
// agree.
export const SERVER_ID = 'nestjs-mcp-controllers:id';
export const SERVER_OPTIONS = 'nestjs-mcp-controllers:options';
export const SERVER_AUTHORIZER = 'nestjs-mcp-controllers:authorizer';
export const SERVER_VISIBILITY_GUARDS = 'nestjs-mcp-controllers:visibility-guards';
export const SERVER_REGISTRATION = 'nestjs-mcp-controllers:registration';

/** The app's one `ServerHost`. */
export const SERVER_HOST = 'nestjs-mcp-controllers:host';
