import type { CallToolResult, InputRequiredResult } from '@modelcontextprotocol/server';
import type { Arguments } from '../invocation/call.js';
import type { TaskOffer } from '../invocation/task-hooks.interface.js';

export type ToolAnswer = CallToolResult | InputRequiredResult;

/** Calls a tool as the sender of the request at hand. It rejects with a `ProtocolError`. */
export type RunTool = (name: string, args: Arguments, offer?: TaskOffer) => Promise<ToolAnswer>;
