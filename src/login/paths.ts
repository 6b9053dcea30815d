import { loginPathOf } from '../options/login-options.js';

/** Below the issuer's path. */
export const ROUTES = {
  authorization: '/authorize',
  token: '/token',
  registration: '/register',
  revocation: '/revoke',
} as const;
export const PAGES = '/sign-in';

/** RFC 8414 puts this between the origin and the issuer's path. */
export const DISCOVERY = '/.well-known/oauth-authorization-server';

/** Whether the login of the endpoint at `endpointPath` answers at a path. */
export function isLoginPath(endpointPath: string, path: string): boolean {
  const base = loginPathOf(endpointPath).toLowerCase();
  const lower = path.toLowerCase();
  return (
    lower === DISCOVERY + base ||
    [...Object.values(ROUTES), PAGES].some((route) => `${lower}/`.startsWith(`${base}${route}/`))
  );
}
