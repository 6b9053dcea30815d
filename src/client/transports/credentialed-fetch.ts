import type { FetchLike } from '@modelcontextprotocol/client';
import { isRecord } from '../../common/objects.js';
import type { McpHttpServerOptions } from '../options.interface.js';
import { headerProblems } from './headers.js';

async function readHeaders({ headers = {} }: McpHttpServerOptions): Promise<Headers> {
  let values: unknown;
  try {
    values = typeof headers === 'function' ? await headers() : headers;
  } catch (cause) {
    // Wrap the error, so that a failed `fetch` inside `headers` is not taken for a lost connection.
    throw new Error('the `headers` function threw', { cause });
  }
  const problems = isRecord(values) ? headerProblems(values) : ['`headers` must give an object.'];
  if (problems.length > 0) throw new Error(problems.join(' '));
  return new Headers(values as Record<string, string>);
}

function redirectOrigin(response: Response, from: URL): string | undefined {
  const location = response.headers.get('location');
  const isRedirect = response.status >= 300 && response.status < 400 && location !== null;
  return isRedirect ? new URL(location, from).origin : undefined;
}

/**
 * A `fetch` that adds the configured headers only for the server's own origin. The SDK's
 * `requestInit` would also send them to any authorization server that the server names.
 */
export function credentialedFetch(options: McpHttpServerOptions): FetchLike {
  const { origin } = new URL(options.url);
  const send: FetchLike = (url, init) => (options.fetch ?? fetch)(url, init);

  return async (input, init) => {
    const url = new URL(input);
    if (url.origin !== origin) return send(input, init);

    const headers = await readHeaders(options);
    new Headers(init?.headers).forEach((value, name) => headers.set(name, value));
    const response = await send(input, { ...init, headers, redirect: 'manual' });

    // Refuse a redirect to another origin, as the SDK would follow one from http to https. OAuth
    // discovery is exempt, because there the SDK only moves on to the next address.
    const target = redirectOrigin(response, url) ?? origin;
    if (target === origin || url.pathname.startsWith('/.well-known/')) return response;
    await response.body?.cancel();
    throw new Error(
      `it redirects to another origin, ${target}, where credentials are not sent. If you trust that address, put it in \`url\``,
    );
  };
}
