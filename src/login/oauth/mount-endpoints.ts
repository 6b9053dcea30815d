import type { IncomingMessage } from 'node:http';
import type { Provider } from 'oidc-provider';
import { findDispatch } from '../../dispatch/dispatch.js';
import type { LoginSettings } from '../../options/login-options.js';
import type { Platform } from '../../platforms/platform.interface.js';
import { DISCOVERY, ROUTES } from '../paths.js';

/** Serves oidc-provider's endpoints below `base`, ahead of the app's middleware. */
export function mountEndpoints(
  platform: Platform,
  base: string,
  provider: Provider,
  { issuer }: LoginSettings,
): void {
  // A proxy may serve the app under another path than its own. oidc-provider knows the public one.
  const publicBase = new URL(issuer).pathname;
  const paths = new Map([
    [DISCOVERY + base, DISCOVERY],
    [DISCOVERY + publicBase, DISCOVERY],
    ...Object.values(ROUTES).map((route) => [base + route, publicBase + route] as const),
  ]);
  // Where the browser returns after consent: `/authorize/<id>`.
  const resume = `${base}${ROUTES.authorization}/`;

  function toProviderUrl({ url = '' }: IncomingMessage): string | undefined {
    if (!url.startsWith(base) && !url.startsWith(DISCOVERY)) return undefined;
    if (url.startsWith(resume)) return publicBase + url.slice(base.length);
    const [path = ''] = url.split('?', 1);
    return paths.has(path) ? paths.get(path) + url.slice(path.length) : undefined;
  }

  const serve = provider.callback();
  platform.answerFirst(
    (request) => toProviderUrl(request) !== undefined && !findDispatch(request),
    (request, response) => {
      const url = toProviderUrl(request)!;
      if (!url.startsWith(publicBase + ROUTES.authorization)) {
        // For hosts that run in a web page. These endpoints read no cookie.
        response.setHeader('access-control-allow-origin', '*');
        response.setHeader('access-control-allow-headers', '*, authorization');
      }
      if (request.method === 'OPTIONS') {
        response.statusCode = 204;
        return void response.end();
      }
      // oidc-provider would read any difference between `originalUrl` and `url` as a mount path.
      void serve(Object.assign(request, { url, originalUrl: undefined }), response);
    },
  );
}
