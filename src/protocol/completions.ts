import {
  ProtocolError,
  ProtocolErrorCode,
  type CompleteRequestParams,
  type CompleteResult,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Prompt, Resource } from '../catalog/catalog.interface.js';
import type { McpLookupContext } from '../interfaces/context.interface.js';
import { findNamedEntry } from '../invocation/access.js';
import { keepAdmitted } from '../invocation/keep-admitted.js';
import type { Server } from '../invocation/server.interface.js';
import { lookUp } from './protocol-error.js';

/** The protocol's limit on completion values. */
const MAX_VALUES = 100;

export function lookupContext(
  { providers }: Server,
  { grant, request }: Caller,
  args: Record<string, string> = {},
): McpLookupContext {
  return {
    authorization: grant.authorization,
    request,
    arguments: args,
    resolve: async <T>(token: Parameters<typeof providers.byToken>[0]) =>
      providers.byToken<T>(token)(request),
  };
}

export async function complete(
  server: Server,
  caller: Caller,
  { ref, argument, context }: CompleteRequestParams,
): Promise<CompleteResult> {
  const named = ref.type === 'ref/prompt' ? { prompt: ref.name } : { resource: ref.uri };
  const entry = findNamedEntry(server, caller.grant, named) as Prompt | Resource | undefined;
  if (!entry) {
    const what = ref.type === 'ref/prompt' ? `Prompt ${ref.name}` : `Resource template ${ref.uri}`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${what} not found`);
  }

  const completions = entry.options.complete ?? {};
  const source = Object.hasOwn(completions, argument.name) ? completions[argument.name]! : [];
  const values = await lookUp(server, entry, async () => {
    const offered =
      typeof source === 'function'
        ? (await source(argument.value, lookupContext(server, caller, context?.arguments))).map(
            String,
          )
        : source.filter((value) => value.toLowerCase().startsWith(argument.value.toLowerCase()));
    const argumentsWith = (value: string) => ({ ...context?.arguments, [argument.name]: value });
    return keepAdmitted(server, caller, entry, offered, argumentsWith);
  });
  return {
    completion: {
      values: values.slice(0, MAX_VALUES),
      total: values.length,
      hasMore: values.length > MAX_VALUES,
    },
  };
}
