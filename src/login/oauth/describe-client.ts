import type { Client } from 'oidc-provider';
import { isLoopback } from '../../common/is-loopback.js';
import type { McpLoginClient } from '../../interfaces/login.interface.js';

const MAX_NAME = 80;
/**
 * Control characters, and marks past the sixth on one letter, which would draw over other lines.
 * Burmese needs up to six. A joiner after a letter stays, since Persian and emoji need it.
 */
const UNWANTED = /(?!(?<=[^\p{C}\p{ASCII}])[\u200c-\u200d])\p{C}|(?<=\p{M}{6})\p{M}/gu;

/** The name is the client's own text. It may not reorder the page, or push the rest out of view. */
function cleanName({ clientName = '' }: Client): string {
  const visible = clientName.replace(/\s+/g, ' ').replace(UNWANTED, '');
  const name = visible.trim() || 'An unnamed application';
  const characters = Array.from(name);
  return characters.length > MAX_NAME ? `${characters.slice(0, MAX_NAME).join('')}…` : name;
}

export function describeClient(client: Client, redirectUri: string): McpLoginClient {
  const { protocol, host, hostname } = new URL(redirectUri);
  const isWeb = protocol === 'https:' || protocol === 'http:';
  return {
    name: cleanName(client),
    host: URL.canParse(client.clientId) ? new URL(client.clientId).host : undefined,
    returnsTo: isWeb ? host : `${protocol}//${host}`,
    isLocal: !isWeb || isLoopback(hostname),
  };
}
