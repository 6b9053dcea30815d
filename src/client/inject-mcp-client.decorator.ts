import { Inject } from '@nestjs/common';

/** The injection token of a server's client, for `inject` lists and overrides in tests. */
export function getMcpClientToken(name: string): string {
  // Nest prints a token that it cannot resolve, so the token's text explains the fix.
  return `McpClient ${JSON.stringify(name)} (needs that name in McpClientModule's "servers", and with forRootAsync in "names" too)`;
}

/** Injects the `McpClient` of a server that `McpClientModule` names. */
export function InjectMcpClient(name: string): PropertyDecorator & ParameterDecorator {
  return Inject(getMcpClientToken(name));
}
