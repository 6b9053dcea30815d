// The check replaces this file with what `nestjs-mcp scaffold` prints.
export const mcpTools = [];
