import { logError } from '../../common/log-error.js';
import type { Reply } from '../../common/reply.js';
import { findDispatch } from '../../dispatch/dispatch.js';
import type { McpLoginOptions, McpLoginPage } from '../../interfaces/login.interface.js';
import type { PageVisit } from '../../platforms/page-visit.js';
import { StoreUnavailableError } from '../../store/store-unavailable.error.js';
import { isThrottled } from '../app-answers.js';
import { renderPage } from './render-page.js';

export const MESSAGES = {
  wrongPassword: 'The username or password is wrong.',
  wrongDetails: 'That was not accepted. Check what you typed, and try again.',
  allowed:
    'You have allowed the application, and this sign-in is finished. You can close this page.',
  denied:
    'You did not allow the application, and this sign-in is finished. You can close this page.',
  approved: 'You have approved this, once. Go back to your agent, and tell it to go on.',
  declined: 'You have declined this, and it will not run. You can close this page.',
  noApproval: 'This request has expired, or it is for another account.',
  staleForm: 'This form is out of date, or it did not come from this site.',
  fetchFailed:
    "This server could not read the application's details (metadata document fetch failed). Try again later, or tell this site's administrator.",
  tooMany: 'There have been too many attempts. Try again in 15 minutes.',
  expired:
    'This sign-in has expired, or it began in another browser. Go back to the application, and connect again.',
  unknownClient:
    'This application is not registered here, or its registration has expired. Remove this server from the application, and add it again.',
  forged:
    'This form is out of date, or it did not come from this site. Go back to the application, and connect again.',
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
// There is no `form-action`, since browsers would apply it to the redirect back to the client too.
const POLICY = "frame-ancestors 'none'; base-uri 'none'";
const OUR_POLICY = `${POLICY}; default-src 'none'; style-src 'unsafe-inline'`;
const APPS_POLICY = `${POLICY}; object-src 'none'; script-src 'self'`;

type Content<Page = McpLoginPage> = Page extends unknown ? Omit<Page, 'serverName'> : never;

type Link = { readonly url: string; readonly label: string } | undefined;

/** Turns what a page says into a response. */
export class PageWriter {
  constructor(
    readonly serverName: string,
    private readonly render: McpLoginOptions['render'],
  ) {}

  async page(status: number, content: Content): Promise<Reply> {
    const page = { ...content, serverName: this.serverName };
    const ours = renderPage(page);
    const html = (await this.renderWithApp(page, ours)) ?? ours;
    const headers = {
      ...HEADERS,
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': html === ours ? OUR_POLICY : APPS_POLICY,
    };
    return { status, headers, body: Buffer.from(html) };
  }

  error(
    status: number,
    message: string,
    { title = 'Cannot connect', link }: { title?: string; link?: Link } = {},
  ): Promise<Reply> {
    return this.page(status, { kind: 'error', title, message, link });
  }

  done(title: string, message: string, link: Link): Promise<Reply> {
    return this.page(200, { kind: 'done', title, message, link });
  }

  redirect(location: string): Reply {
    return { status: 303, headers: { ...HEADERS, location } };
  }

  private async renderWithApp(page: McpLoginPage, ours: string): Promise<string | undefined> {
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

/** The id at the end of a page's path. Empty if it does not have the form of our ids. */
export const readLastSegment = ({ request }: PageVisit): string =>
  /\/([\w-]{1,100})\/?$/.exec(request.url.split('?', 1)[0]!)?.[1] ?? '';

/**
 * Runs a page's handler, and turns its errors into an error page. A request that comes from an
 * agent's tool call is refused, so that an agent cannot consent or approve for its user.
 */
export async function answerVisit(
  visit: PageVisit,
  pages: PageWriter,
  answer: (visit: PageVisit) => Promise<Reply>,
): Promise<Reply> {
  try {
    return await (findDispatch(visit.raw) ? pages.error(400, MESSAGES.expired) : answer(visit));
  } catch (error) {
    logError('The login failed', error);
    return error instanceof StoreUnavailableError || isThrottled(error)
      ? pages.error(503, MESSAGES.unavailable)
      : pages.error(500, MESSAGES.failed);
  }
}
