import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

/** The official client, given only the endpoint's URL, as a host is. */
export function officialClient(url: string, redirectUrl: string, extra = {}) {
  const saved: Record<string, any> = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: {
      client_name: 'Desk Agent',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => saved.client,
    saveClientInformation: (client: object) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens: object) => void (saved.tokens = tokens),
    invalidateCredentials: (what: string) => void (saved[what] = undefined),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier: string) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (state: object) => void (saved.discovery = state),
    redirectToAuthorization: (to: URL) => void (saved.signInAt = to),
    sdkLogger: { warn() {} },
    ...extra,
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

  return {
    saved,
    /** Where the client has asked to send its user since the last time, if anywhere. */
    takeSignInUrl(): URL | undefined {
      const { signInAt } = saved;
      delete saved.signInAt;
      return signInAt;
    },
    finish: (callback: URL) => transport().finishAuth(callback.searchParams),
    async call(name: string) {
      const client = new Client(
        { name: 'host', version: '1.0.0' },
        { versionNegotiation: { mode: 'auto' } },
      );
      try {
        await client.connect(transport());
        return ((await client.callTool({ name, arguments: {} })).structuredContent as any).result;
      } finally {
        await client.close();
      }
    },
  };
}
