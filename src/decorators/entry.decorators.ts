import type {
  McpPromptOptions,
  McpResourceOptions,
} from '../interfaces/entry-options.interface.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import { declareEntry } from './declaration.js';

/** Exposes a route, or a method with no route, as a tool. */
export function McpTool(options: McpToolOptions = {}): MethodDecorator {
  return declareEntry('tool', options);
}

/** Exposes a GET route, or a method with no route, as a resource. */
export function McpResource(options: McpResourceOptions): MethodDecorator {
  return declareEntry('resource', options);
}

/** Exposes a method with no route as a prompt. Its arguments arrive through `@Body()`. */
export function McpPrompt(options: McpPromptOptions = {}): MethodDecorator {
  return declareEntry('prompt', options);
}
