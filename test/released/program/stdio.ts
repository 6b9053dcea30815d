// The process that client.check.ts starts. It hands its environment to the app as headers.
import { serveMcpStdio, type McpStdioOptions } from 'nestjs-mcp-controllers';
import { createApp } from './app.js';

const { NOTES_USER, NOTES_TRACE, NOTES_INTERNAL, NOTES_SERVER } = process.env;
const options: McpStdioOptions = {
  headers: {
    authorization: `Bearer ${NOTES_USER}`,
    'x-trace': NOTES_TRACE,
    'x-internal': NOTES_INTERNAL,
  },
  server: NOTES_SERVER,
  maxConcurrentRequests: 1,
};
void serveMcpStdio(createApp, options);
