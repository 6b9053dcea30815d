import { toLoginPath } from '../options/login-options.js';

/** Below the issuer's path. */
export const ROUTES = {
  authorization: '/authorize',
  token: '/token',
  registration: '/register',
  revocation: '/revoke',
} as const;
export const SIGN_IN_PAGES = '/sign-in';
export const AGENTS_PAGE = '/agents';
export const APPROVAL_PAGES = '/approve';

/** RFC 8414 puts this between the origin and the issuer's path. */
export const DISCOVERY = '/.well-known/oauth-authorization-server';

/** Whether the login of the endpoint at `endpointPath` answers at a path. */
export function isLoginPath(endpointPath: string, path: string): boolean {
  const base = toLoginPath(endpointPath).toLowerCase();
  const lower = path.toLowerCase();
  return (
    lower === DISCOVERY + base ||
    [...Object.values(ROUTES), SIGN_IN_PAGES, AGENTS_PAGE, APPROVAL_PAGES].some((route) =>
      `${lower}/`.startsWith(`${base}${route}/`),
    )
  );
}
