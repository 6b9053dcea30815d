import { READ_TOOL, WRITE_TOOL } from '../catalog/built-in-names.js';
import { isRecord } from '../common/objects.js';
import type { Server } from '../invocation/server.interface.js';
import { fromText } from './read-arguments.js';

/** Whether a call of this built-in tool is a call of the tool that its `name` argument names. */
export const callsAnother = (name: string): boolean => name === READ_TOOL || name === WRITE_TOOL;

/**
 * The tool that a `tools/call` is about, for the authorizer, the rate limit and scopes. `args` may
 * be anything, since nothing has checked the message yet.
 */
export function toolNamedBy({ catalog }: Server, name: string, args: unknown): string {
  if (!callsAnother(name) || !catalog.builtIns.has(name)) return name;
  const value = fromText(args);
  return isRecord(value) && typeof value.name === 'string' ? value.name : name;
}
