import type { InitializeRequest } from '@modelcontextprotocol/server';
import { Refusal } from '../common/refusal.js';

const MAX_CHARACTERS = 8192;
const MAX_OBJECTS = 100;
const TOO_LARGE = new Refusal(
  413,
  `An MCP session keeps at most ${MAX_CHARACTERS} characters and ${MAX_OBJECTS} objects of a client's name, version and capabilities.`,
);

/** The SDK keeps `initialize` for as long as the MCP session. This drops what nothing reads. */
export function trimInitialize({ params }: InitializeRequest): Refusal | undefined {
  const { name, version } = params.clientInfo;
  params.clientInfo = { name, version };
  delete params.capabilities.experimental;
  const kept = JSON.stringify([params.clientInfo, params.capabilities]);
  const isTooLarge = kept.length > MAX_CHARACTERS || kept.split(/[[{]/).length > MAX_OBJECTS;
  return isTooLarge ? TOO_LARGE : undefined;
}
