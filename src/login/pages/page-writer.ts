import { logError } from '../../common/log-error.js';
import type { Reply } from '../../common/reply.js';
import type { McpLoginOptions, McpLoginPage } from '../../interfaces/login.interface.js';
import { renderPage } from './render-page.js';

export const MESSAGES = {
  wrongPassword: 'The username or password is wrong.',
  tooMany: 'There have been too many attempts. Try again in 15 minutes.',
  expired:
    'This sign-in has expired, or it began in another browser. Go back to the application, and connect again.',
  unknownClient:
    'This application is not registered here, or its registration has expired. Remove this server from the application, and add it again.',
  forged: 'This form did not come from this site. Go back to the application, and connect again.',
  unavailable: 'Signing in is not possible right now. Try again later.',
  failed: 'Something went wrong on our side. Try again later.',
} as const;

// These also replace what the app's middleware, such as helmet, has set.
const HEADERS = {
  'cache-control': 'no-store',
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  // A URL here may hold a secret. Under `no-referrer`, a form would be sent with `Origin: null`.
  'referrer-policy': 'same-origin',
  // A host that opens the login in a pop-up must keep its handle on that window.
  'cross-origin-opener-policy': 'unsafe-none',
};
// No `form-action`: browsers hold the redirect back to the client to it too.
const POLICY = "frame-ancestors 'none'; base-uri 'none'";
const OUR_POLICY = `${POLICY}; default-src 'none'; style-src 'unsafe-inline'`;
const APPS_POLICY = `${POLICY}; object-src 'none'; script-src 'self'`;

type Content<Page = McpLoginPage> = Page extends unknown ? Omit<Page, 'serverName'> : never;

/** Turns what a page says into a response. */
export class PageWriter {
  constructor(
    private readonly serverName: string,
    private readonly render: McpLoginOptions['render'],
  ) {}

  async page(status: number, content: Content): Promise<Reply> {
    const page = { ...content, serverName: this.serverName };
    const ours = renderPage(page);
    const html = (await this.appsHtml(page, ours)) ?? ours;
    const headers = {
      ...HEADERS,
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': html === ours ? OUR_POLICY : APPS_POLICY,
    };
    return { status, headers, body: Buffer.from(html) };
  }

  error(status: number, message: string): Promise<Reply> {
    return this.page(status, { kind: 'error', message });
  }

  redirect(location: string): Reply {
    return { status: 303, headers: { ...HEADERS, location } };
  }

  private async appsHtml(page: McpLoginPage, ours: string): Promise<string | undefined> {
    if (!this.render) return undefined;
    try {
      const html: unknown = await this.render(page, ours);
      if (html === undefined || typeof html === 'string') return html;
      throw new TypeError('It must give HTML as a string.');
    } catch (error) {
      logError('`login.render` failed', error);
      return undefined;
    }
  }
}
